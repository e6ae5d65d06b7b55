// The code that planner.hpp leaves out. Include it in exactly one unit of a program.

#include <tarn/compiled/planner.hpp>
#include <tarn/scan/table_scan.hpp>

namespace tarn::inline v1::detail {

template Result<ViewChooser::Chosen> choose_by_options<>(const ViewChooser&, const Table&,
                                                         const Options&);
template Result<ViewChooser::Chosen> choose_snapshot<>(const ViewChooser&, const Table&,
                                                       std::optional<std::int64_t>);
template Result<std::unique_ptr<SplitStream>> start_planning<>(const SnapshotView&, const Query&,
                                                               const Context&, bool);

}  // namespace tarn::inline v1::detail
