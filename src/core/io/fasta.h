// Streams FASTA files, whose sequences may be whole chromosomes on one line.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace demefit::io {

// Calls `start` with each header line, less its ">", then `bases` with each run of its sequence.
void read_fasta(const std::string& path, const std::function<void(std::string_view)>& start,
                const std::function<void(std::string_view)>& bases);

// Writes the upper-case base at each site that the file covers. Contig i has the ascending
// `positions` from `starts[i]` up to `starts[i + 1]`.
void find_bases(const std::string& path, const std::vector<std::string>& contigs, const int* starts,
                const double* positions, unsigned char* bases);

}  // namespace demefit::io
