// Both of the tutorial's programs in one, so that the headers are compiled once. The number of
// arguments says which is meant.

#define main plan_main
#include "docs/examples/tutorial/plan.cpp"
#undef main
#define main orders_main
#include "docs/examples/tutorial/orders.cpp"
#undef main

int main(int argc, char** argv) {
  return argc == 3 ? plan_main(argc, argv) : orders_main(argc, argv);
}
