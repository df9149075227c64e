// libFuzzer targets for the file readers. The variable FUZZ_READER names the one to run.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/io/fasta.h"
#include "core/io/scanner.h"
#include "core/io/spectrum_text.h"
#include "core/io/text.h"
#include "core/runtime/parallel.h"

// The harness links without R and its threads.
void demefit::parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) task(i);
}

std::size_t demefit::thread_count() { return 1; }

namespace {

namespace io = demefit::io;

constexpr double memory_limit = 1e7;

void require(bool holds) {
  if (!holds) std::abort();
}

// Scans one file or two copies of it, with and without callable regions, haploid samples, a filter
// on quality and the genotypes kept.
void scan(const std::string& path, const std::string& sites, std::size_t samples,
          std::size_t choice) {
  static const io::Regions callable = io::parse_bed("chr1 0 50\nchr1 70 900\nchr2 5 20\n");
  io::CallFile file{path, sites, {}, {}, {}};
  for (std::size_t i = 0; i < samples; ++i) {
    file.groups.push_back(static_cast<int>(i % 3));
    file.haploid.push_back(choice % 5 == 0 && i % 2 == 0);
  }
  std::vector<io::CallFile> files(choice % 3 == 0 ? 2 : 1, file);
  io::SiteTable table(2, choice % 4 == 0 ? &callable : nullptr);
  table.options.imputed = choice % 11 == 0;
  table.options.keep_calls = choice % 13 == 0;
  if (choice % 7 == 0) table.options.strictness = {5, 0.2};
  const auto progress = [](std::size_t /*file*/, double /*bytes*/) {};
  io::scan_files(files, memory_limit, progress, table);
  require(table.alt.size() == 2 * table.snps.size());
  require(table.evidence.written.size() == table.snps.size());
  for (const io::Recalled& again : table.evidence.recalled) {
    require(again.alt >= 0 && again.alt <= again.called);
  }
  for (std::size_t i = 0; i < table.alt.size(); ++i) {
    require(table.alt[i] >= 0 && table.alt[i] <= table.called[i]);
    require(table.called[i] <= table.most_copies[i % 2]);
  }
}

// VCF, BCF and dadi's table of SNPs, plain or compressed.
void calls(const std::string& path, std::size_t choice) {
  scan(path, "", io::Scanner(path).samples().size(), choice);
}

// PLINK and EIGENSTRAT sets of six samples: the file of sites, a "|", and the genotypes.
void filesets(const std::string& path, std::size_t choice) {
  std::ifstream input(path, std::ios::binary);
  const std::string both(std::istreambuf_iterator<char>(input), {});
  std::string_view genotypes = both;
  std::ofstream(path + ".sites", std::ios::binary) << io::take_until(genotypes, '|');
  std::ofstream(path + ".rows", std::ios::binary) << genotypes;
  scan(path + ".rows", path + ".sites", 6, choice);
}

void spectra(const std::string& path, std::size_t choice) {
  const std::vector<demefit::spectra::Shape> shapes{{}, {9}, {7, 5}, {3, 2, 2}};
  const std::string text = io::read_text(path, memory_limit);
  const io::SpectrumFile file = io::parse_spectra(text, shapes[choice % 4], choice % 8 < 4);
  require(!file.spectra.empty());
  for (const io::ParsedSpectrum& spectrum : file.spectra) {
    require(spectrum.cells.size() == demefit::spectra::cell_count(spectrum.shape));
    require(spectrum.mask.empty() || spectrum.mask.size() == spectrum.cells.size());
  }
}

void fasta(const std::string& path, std::size_t /*choice*/) {
  const std::array<int, 3> starts{0, 3, 4};
  const std::array<double, 4> positions{0, 2, 30, 7};
  std::array<unsigned char, 4> bases{};
  io::find_bases(path, {"chr1", "2"}, starts.data(), positions.data(), bases.data());
}

void regions(const std::string& path, std::size_t /*choice*/) {
  for (const auto& region : io::parse_bed(io::read_text(path, memory_limit))) {
    const double callable = io::callable_through(region.second, 100);
    require(callable >= 0 && callable <= 100);
  }
}

auto chosen_target() {
  const std::map<std::string, decltype(&calls)> targets{
      {"vcf", calls},       {"bcf", calls},       {"table", calls}, {"filesets", filesets},
      {"spectra", spectra}, {"regions", regions}, {"fasta", fasta}};
  const char* const name = std::getenv("FUZZ_READER");
  return targets.at(name == nullptr ? "vcf" : name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT
  static const std::string path =
      std::filesystem::temp_directory_path() / ("fuzz-" + std::to_string(getpid()));
  static const auto target = chosen_target();
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  try {
    target(path, size);
  } catch (const io::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  for (const char* suffix : {"", ".sites", ".rows"}) std::filesystem::remove(path + suffix);
  return 0;
}
