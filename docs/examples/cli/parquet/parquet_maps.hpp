#pragma once

#include <memory>

#include <parquet/metadata.h>
#include <parquet/schema.h>

// Older Paimon marks the key of a map optional, for which Arrow refuses the whole file. Such a map
// is laid out exactly as a list of pairs is, so the schema is made to call it one.

namespace cli {

inline bool is_map_with_optional_key(const parquet::schema::Node& node) {
  using parquet::schema::GroupNode;
  if (!node.is_group() || !node.logical_type()->is_map()) return false;
  const auto& map = static_cast<const GroupNode&>(node);
  if (map.field_count() != 1 || !map.field(0)->is_group()) return false;
  const auto& pair = static_cast<const GroupNode&>(*map.field(0));
  return pair.field_count() == 2 && pair.field(0)->is_optional();
}

/// A copy of `node`, with such maps as lists. `is_pair` says that it is the child of one.
inline parquet::schema::NodePtr with_maps_as_lists(const parquet::schema::Node& node,
                                                   bool is_pair = false) {
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  if (!node.is_group()) {
    const auto& leaf = static_cast<const PrimitiveNode&>(node);
    return PrimitiveNode::Make(leaf.name(), leaf.repetition(), leaf.logical_type(),
                               leaf.physical_type(), leaf.type_length(), leaf.field_id());
  }
  const auto& group = static_cast<const GroupNode&>(node);
  const bool is_list = is_map_with_optional_key(group);
  parquet::schema::NodeVector fields;
  for (int i = 0; i < group.field_count(); ++i) {
    fields.push_back(with_maps_as_lists(*group.field(i), is_list));
  }
  auto type = is_list ? parquet::LogicalType::List() : group.logical_type();
  if (is_pair || !type->is_nested()) type = nullptr;
  return GroupNode::Make(group.name(), group.repetition(), fields, type, group.field_id());
}

/// Call it before anything refers to the file's columns.
inline void allow_optional_map_keys(parquet::FileMetaData& file) {
  const parquet::SchemaDescriptor& schema = *file.schema();
  bool has_any = false;
  for (int i = 0; i < schema.num_columns(); ++i) {
    const parquet::schema::Node* node = schema.Column(i)->schema_node().get();
    for (; node; node = node->parent()) has_any |= is_map_with_optional_key(*node);
  }
  if (!has_any) return;
  parquet::SchemaDescriptor changed;
  changed.Init(with_maps_as_lists(*schema.group_node()));
  // The library has no other way to give a file another schema.
  const_cast<parquet::SchemaDescriptor&>(schema) = changed;
}

}  // namespace cli
