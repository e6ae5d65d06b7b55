#pragma once

// Opens views and plans queries in a unit that does not compile the code to do so. One unit of the
// program must include planner.ipp. Other headers of tarn may be included before or after this one.

#include <cstdint>
#include <memory>
#include <optional>

#include <tarn/io/local_file_system.hpp>
#include <tarn/scan/planner.hpp>
#include <tarn/types/predicate_parser.hpp>

namespace tarn::inline v1::detail {

extern template Result<ViewChooser::Chosen> choose_by_options<>(const ViewChooser&, const Table&,
                                                                const Options&);
extern template Result<ViewChooser::Chosen> choose_snapshot<>(const ViewChooser&, const Table&,
                                                              std::optional<std::int64_t>);
extern template Result<std::unique_ptr<SplitStream>> start_planning<>(const SnapshotView&,
                                                                      const Query&, const Context&,
                                                                      bool);

}  // namespace tarn::inline v1::detail
