#include "core/io/fasta.h"

#include <unordered_map>

#include "core/io/input.h"
#include "core/io/text.h"

namespace demefit::io {
namespace {

// The name by which a sequence and a contig are matched: without a leading "chr", and only the
// chromosome of Ensembl's "ANCESTOR_for_chromosome:GRCh38:22:1:50818468:1".
std::string_view contig_key(std::string_view name) {
  if (starts_with(name, "ANCESTOR_for_")) {
    take_until(name, ':');
    take_until(name, ':');
    name = take_until(name, ':');
  }
  return starts_with(name, "chr") || starts_with(name, "Chr") ? name.substr(3) : name;
}

}  // namespace

void read_fasta(const std::string& path, const std::function<void(std::string_view)>& start,
                const std::function<void(std::string_view)>& bases) {
  constexpr std::size_t longest_header = std::size_t{1} << 20;
  Input input(path);
  std::string buffer;
  bool started = false;
  while (!input.ended()) {
    input.read(buffer);
    if (buffer.find('\0') != std::string::npos) throw InputError("The file is not FASTA text.");
    std::replace(buffer.begin(), buffer.end(), '\r', '\n');
    std::string_view rest = buffer;
    while (!rest.empty()) {
      const bool is_header = rest[0] == '>' || rest[0] == ';';
      if (is_header && !input.ended() && rest.find('\n') == std::string_view::npos) break;
      std::string_view line = take_until(rest, '\n');
      if (is_header) {
        if (line[0] == ';') continue;  // a comment
        start(trim(line.substr(1)));
        started = true;
      } else if (!started && !trim(line).empty()) {
        throw InputError(quoted(line) + " comes before any \">\" line, so this is not FASTA.");
      } else if (line.find(' ') == std::string_view::npos &&
                 line.find('\t') == std::string_view::npos) {
        if (!line.empty()) bases(line);
      } else {
        for (auto run = take_word(line); !run.empty(); run = take_word(line)) bases(run);
      }
    }
    if (rest.size() > longest_header) throw InputError("A \">\" line is longer than 1 MiB.");
    buffer.erase(0, buffer.size() - rest.size());
  }
  if (!started) throw InputError("The file is empty.");
}

void find_bases(const std::string& path, const std::vector<std::string>& contigs, const int* starts,
                const double* positions, unsigned char* bases) {
  std::unordered_multimap<std::string_view, std::size_t> by_key;
  for (std::size_t i = 0; i < contigs.size(); ++i) by_key.emplace(contig_key(contigs[i]), i);
  std::vector<bool> seen(contigs.size());
  int site = 0;
  int end = 0;
  double passed = 0;
  const auto start = [&](std::string_view header) {
    const std::string_view name = take_word(header);
    site = end = 0;
    passed = 0;
    const auto [first, last] = by_key.equal_range(contig_key(name));
    for (auto match = first; match != last; ++match) {
      const std::size_t contig = match->second;
      if (std::next(first) != last && contigs[contig] != name) continue;
      if (seen[contig]) throw InputError("Two sequences match " + quoted(contigs[contig]) + ".");
      seen[contig] = true;
      site = starts[contig];
      end = starts[contig + 1];
    }
  };
  read_fasta(path, start, [&](std::string_view run) {
    const double reached = passed + static_cast<double>(run.size());
    for (; site < end && positions[site] <= reached; ++site) {
      if (positions[site] <= passed) continue;
      bases[site] = upper(run[static_cast<std::size_t>(positions[site] - passed) - 1]);
    }
    passed = reached;
  });
}

}  // namespace demefit::io
