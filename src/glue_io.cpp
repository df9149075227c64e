// Variant calls and genotypes.
#include "glue_io.h"

#include "core/io/fasta.h"
#include "core/io/genotype_sums.h"
#include "core/io/pairs.h"

namespace io = demefit::io;
using demefit::as_call_file;
using demefit::as_utf8;
using demefit::reading;
using demefit::require;
using Rcpp::Named;

namespace {

// `values` are stored row by row.
Rcpp::IntegerMatrix as_matrix(const std::vector<int>& values, std::size_t columns) {
  const std::size_t rows = values.size() / columns;
  Rcpp::IntegerMatrix matrix(static_cast<int>(rows), static_cast<int>(columns));
  int* out = matrix.begin();
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) *out++ = values[row * columns + column];
  }
  return matrix;
}

template <class Vector, class Field>
Vector snp_column(const std::vector<io::Snp>& snps, Field io::Snp::*field) {
  Vector column(Rcpp::no_init(static_cast<R_xlen_t>(snps.size())));
  std::transform(snps.begin(), snps.end(), column.begin(),
                 [&](const io::Snp& snp) { return snp.*field; });
  return column;
}

// A field of `values`, which are stored in rows of `width`, at the `columns` from `first` on.
template <class Value, class Field>
Rcpp::IntegerMatrix field_matrix(const std::vector<Value>& values, std::size_t width,
                                 std::size_t first, std::size_t columns, Field field) {
  const std::size_t rows = values.size() / width;
  Rcpp::IntegerMatrix matrix(Rcpp::no_init(static_cast<int>(rows), static_cast<int>(columns)));
  int* out = matrix.begin();
  for (std::size_t column = first; column < first + columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) *out++ = values[row * width + column].*field;
  }
  return matrix;
}

template <class Value>
Rcpp::List genotype_matrices(const std::vector<Value>& values, std::size_t width, std::size_t first,
                             std::size_t columns) {
  const auto matrix = [&](auto field) {
    Rcpp::IntegerVector part = field_matrix(values, width, first, columns, field);
    if (first + 1 == width) part.attr("dim") = R_NilValue;  // the column of all samples
    return part;
  };
  Rcpp::List list = Rcpp::List::create(Named("alt") = matrix(&Value::alt),
                                       Named("called") = matrix(&Value::called),
                                       Named("heterozygotes") = matrix(&Value::heterozygotes));
  if constexpr (std::is_same_v<Value, io::Recalled>) {
    list["ref_reads"] = matrix(&Value::ref_reads);
    list["alt_reads"] = matrix(&Value::alt_reads);
  }
  return list;
}

// A row for each sample, with the columns of sample_columns().
Rcpp::NumericMatrix sample_totals(const io::CallFile& file) {
  const auto& [snps, genotypes, doubletons, others, reads, with_depth] = file.samples;
  Rcpp::NumericMatrix totals(static_cast<int>(file.groups.size()), 8);
  for (std::size_t i = 0; i < file.groups.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) totals(i, k) = genotypes.count(i, k);
    if (!others.empty()) {
      totals(i, 3) = others[i].calls;
      totals(i, 4) = others[i].heterozygous;
      totals(i, 5) = 1.0 * others[i].calls * others[i].ploidy;
    }
    if (reads.empty()) continue;
    totals(i, 6) = with_depth[i];
    totals(i, 7) = static_cast<double>(reads[i]);
  }
  return totals;
}

// NULL if no SNP has reads.
SEXP read_evidence(const io::SiteTable& table) {
  const std::vector<io::Recalled>& recalled = table.evidence.recalled;
  if (recalled.empty()) return R_NilValue;
  const std::size_t populations = table.most_copies.size();
  const io::ReadTotals& reads = table.totals.reads;
  const auto matrix = [](const io::ReadTotals::Table& values) {
    return Rcpp::NumericMatrix(io::ReadTotals::bins, io::ReadTotals::bins, values.begin());
  };
  // By reads from 1, level from 1, and population.
  constexpr int bins = io::ReadTotals::bins;
  Rcpp::NumericVector depths(Rcpp::Dimension(bins - 1, io::ReadTotals::levels, populations));
  for (std::size_t p = 0, at = 0; p < populations; ++p) {
    for (int level = 1; level <= io::ReadTotals::levels; ++level, at += bins - 1) {
      const io::ReadTotals::Table& own = reads.depths[level];
      if (!own.empty()) std::copy_n(&own[p * bins + 1], bins - 1, depths.begin() + at);
    }
  }
  Rcpp::IntegerVector levels =
      field_matrix(recalled, populations + 1, populations, 1, &io::Recalled::level);
  levels.attr("dim") = R_NilValue;
  return Rcpp::List::create(
      Named("recalled") = genotype_matrices(recalled, populations + 1, 0, populations),
      Named("all") = genotype_matrices(recalled, populations + 1, populations, 1),
      Named("depths") = depths, Named("level") = levels, Named("inferred") = reads.inferred,
      Named("balance") = matrix(reads.balance), Named("mirror") = matrix(reads.mirror),
      Named("with_alleles") = reads.with_alleles, Named("contradicted") = reads.contradicted);
}

// The callable bases up to each SNP; none without regions.
std::vector<double> callable_offsets(const io::SiteTable& table, const io::Regions& regions) {
  std::vector<double> offsets;
  if (regions.empty()) return offsets;
  offsets.reserve(table.snps.size());
  for (const io::Snp& snp : table.snps) {
    offsets.push_back(table.callable_sites({snp.contig, 1, snp.position}));
  }
  return offsets;
}

// Each SNP's file, from 0; none if there is only one.
std::vector<int> snp_files(const io::SiteTable& table) {
  std::vector<int> files;
  if (table.file_ends.size() < 2) return files;
  int file = 0;
  for (const std::size_t end : table.file_ends) files.resize(end, file++);
  files.resize(table.snps.size(), file);
  return files;
}

Rcpp::List as_list(const io::SiteTable& table, const io::Merged& merged,
                   const io::Regions& regions) {
  const std::size_t populations = table.most_copies.size();
  std::vector<int> patterns;
  std::vector<double> sites;
  for (const auto& [pattern, count] : table.invariant) {
    patterns.insert(patterns.end(), pattern.begin(), pattern.end());
    sites.push_back(count);
  }
  std::vector<std::string_view> callable_names;
  std::vector<double> callable_lengths;
  for (const auto& [name, intervals] : regions) {
    callable_names.emplace_back(name);
    callable_lengths.push_back(io::callable_through(intervals, intervals.back().end));
  }
  std::vector<bool> has_invariant(table.contigs.size());
  for (const io::Stretch& stretch : table.stretches) has_invariant[stretch.contig] = true;
  const auto& snps = table.snps;
  const io::Spacing spacing = table.spacing();
  const auto totals = Rcpp::NumericVector::create(
      Named("lost_snps") = merged.lost_snps, Named("filtered_snps") = merged.filtered_snps,
      Named("repeats") = merged.repeats, Named("tagged") = table.tagged,
      Named("ungenotyped") = table.ungenotyped, Named("unread") = table.unread,
      Named("adjacent") = spacing.adjacent, Named("in_frame") = spacing.in_frame);
  return Rcpp::List::create(
      Named("contigs") = as_utf8(table.contigs),
      Named("contig") = snp_column<Rcpp::IntegerVector>(snps, &io::Snp::contig),
      Named("position") = snp_column<Rcpp::NumericVector>(snps, &io::Snp::position),
      Named("offset") = callable_offsets(table, regions),
      Named("ref_base") = snp_column<Rcpp::RawVector>(snps, &io::Snp::ref),
      Named("alt_base") = snp_column<Rcpp::RawVector>(snps, &io::Snp::alt),
      Named("tag_base") = snp_column<Rcpp::RawVector>(snps, &io::Snp::ancestral),
      Named("alt") = as_matrix(table.alt, populations),
      Named("called") = as_matrix(table.called, populations),
      Named("invariant_patterns") = as_matrix(patterns, populations + 1),
      Named("invariant_sites") = sites, Named("has_invariant") = has_invariant,
      Named("copies") = table.most_copies,
      Named("records") = Rcpp::NumericVector(table.records.begin(), table.records.end()),
      Named("totals") = totals, Named("callable_contigs") = as_utf8(callable_names),
      Named("callable_lengths") = callable_lengths);
}

}  // namespace

Rcpp::List demefit::scanned_list(const io::SiteTable& table, const io::Merged& merged,
                                 const io::Regions& regions,
                                 const std::vector<io::CallFile>& files) {
  Rcpp::List result = as_list(table, merged, regions);
  Rcpp::List samples(files.size());
  std::transform(files.begin(), files.end(), samples.begin(), sample_totals);
  double tallied = 0;
  for (const io::CallFile& file : files) tallied += file.samples.snps;
  result["tallied"] = tallied;
  result["file"] = snp_files(table);
  result["site_depths"] = Rcpp::NumericVector(table.site_depths.begin(), table.site_depths.end());
  result["by_sample"] = samples;
  Rcpp::List doubletons(files.size());
  std::transform(files.begin(), files.end(), doubletons.begin(),
                 [](const io::CallFile& file) { return Rcpp::wrap(file.samples.doubletons); });
  result["doubletons"] = doubletons;
  result["heterozygotes"] = as_matrix(table.evidence.heterozygotes, table.most_copies.size());
  result["written"] = genotype_matrices(table.evidence.written, 1, 0, 1);
  const auto marked = [&](auto field) { return field_matrix(table.marked, 1, 0, 1, field); };
  result["marked"] = Rcpp::List::create(Named("written") = marked(&io::MarkedSnp::written),
                                        Named("recalled") = marked(&io::MarkedSnp::recalled),
                                        Named("reads") = marked(&io::MarkedSnp::reads));
  result["reads"] = read_evidence(table);
  return result;
}

// The upper-case base at each site, or 0. Contig i has the sorted `positions` from `starts[i]` on.
// [[Rcpp::export(rng = false)]]
SEXP cpp_fasta_bases(const std::string& path, const std::vector<std::string>& contigs,
                     const Rcpp::IntegerVector& starts, const Rcpp::NumericVector& positions) {
  require(starts.size() == static_cast<R_xlen_t>(contigs.size()) + 1 && starts[0] == 0 &&
              std::is_sorted(starts.begin(), starts.end()) &&
              starts[starts.size() - 1] == positions.size(),
          "The sites do not match their contigs.");
  for (R_xlen_t i = 0; i + 1 < starts.size(); ++i) {
    const double* first = positions.begin() + starts[i];
    const double* last = positions.begin() + starts[i + 1];
    require(std::all_of(first, last, [](double x) { return x >= 0 && x < 1e18; }) &&
                std::is_sorted(first, last),
            "The positions of a contig must be in order, from 0.");
  }
  return reading([&] {
    Rcpp::RawVector bases(positions.size());
    io::find_bases(path, contigs, starts.begin(), positions.begin(), bases.begin());
    return bases;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_call_header(const std::string& path) {
  return reading([&] {
    const io::Scanner scanner(path);
    return Rcpp::List::create(Named("samples") = as_utf8(scanner.samples()),
                              Named("pooled") = scanner.pooled());
  });
}

// Each of `inputs` has a `path`; one of `sites`, or ""; whether each sample is `haploid`; and
// `groups`, each sample's population from 0, or `populations` to leave it out. `bed` is no path or
// one. `progress` is called with a file's number when it is opened, and again with the bytes read.
// [[Rcpp::export(rng = false)]]
SEXP cpp_scan_calls(const Rcpp::List& inputs, int populations, const std::vector<std::string>& bed,
                    bool imputed, double limit, const Rcpp::Function& progress, int least_depth,
                    double least_balance) {
  require(populations > 0 && static_cast<std::size_t>(populations) <= io::max_samples,
          "The number of populations is out of range.");
  std::vector<io::CallFile> files;
  for (const Rcpp::List input : inputs) files.push_back(as_call_file(input, populations));
  return reading([&] {
    const auto regions = bed.empty() ? io::Regions() : io::parse_bed(io::read_text(bed[0], limit));
    io::SiteTable table(populations, bed.empty() ? nullptr : &regions);
    table.options.imputed = imputed;
    table.options.strictness = {least_depth, least_balance};
    const auto report = [&](std::size_t file, double bytes) {
      progress(static_cast<int>(file) + 1, bytes);
    };
    const io::Merged merged = io::scan_files(files, limit, report, table);
    return demefit::scanned_list(table, merged, regions, files);
  });
}

// The GenotypeSums of some samples, and their `kinds` of call in a row each. `genotypes(i)` gives
// sample i's at `snps` SNPs, as integers up to its `ploidy`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sum_genotypes(const Rcpp::Function& genotypes, int snps,
                             const Rcpp::IntegerVector& ploidy,
                             const Rcpp::LogicalVector& haploid) {
  require(snps >= 0 && haploid.size() == ploidy.size(), "Each sample needs a ploidy.");
  io::GenotypeSums sums(snps);
  Rcpp::NumericMatrix kinds(static_cast<int>(ploidy.size()), 3);
  for (int i = 0; i < kinds.nrow(); ++i) {
    const Rcpp::IntegerVector values = genotypes(i + 1);
    require(values.size() == snps, "The samples differ in their SNPs.");
    const auto found = sums.add(values.begin(), ploidy[i], haploid[i] == TRUE);
    std::copy(found.begin(), found.end(), kinds.row(i).begin());
  }
  return Rcpp::List::create(Named("alt") = sums.alt, Named("called") = sums.called,
                            Named("heterozygotes") = sums.heterozygotes,
                            Named("halved_alt") = sums.halved_alt, Named("halved") = sums.halved,
                            Named("kinds") = kinds);
}

// The PairWeights of each population in each block, as an array in that order. `all_ref` and
// `all_alt` are each SNP's copies among all samples, and `block` is its block, from 1 to `blocks`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_genotype_pairs(const Rcpp::IntegerMatrix& alt,
                                       const Rcpp::IntegerMatrix& called,
                                       const Rcpp::IntegerMatrix& heterozygotes,
                                       const Rcpp::IntegerVector& all_ref,
                                       const Rcpp::IntegerVector& all_alt, int least,
                                       const Rcpp::IntegerVector& block, int blocks) {
  const R_xlen_t snps = alt.nrow();
  require(called.size() == alt.size() && heterozygotes.size() == alt.size() &&
              all_ref.size() == snps && all_alt.size() == snps && block.size() == snps &&
              blocks > 0 &&
              std::all_of(block.begin(), block.end(), [&](int b) { return b > 0 && b <= blocks; }),
          "The SNPs do not match their blocks.");
  const auto populations = static_cast<std::size_t>(alt.ncol());
  std::vector<io::PairWeights> sums(populations * blocks);
  for (std::size_t p = 0, at = 0; p < populations; ++p) {
    for (R_xlen_t i = 0; i < snps; ++i, ++at) {
      io::add_pairs(alt.begin()[at], called.begin()[at], heterozygotes.begin()[at],
                    all_ref.begin()[i], all_alt.begin()[i], least,
                    sums[(block.begin()[i] - 1) * populations + p]);
    }
  }
  Rcpp::NumericVector weights(6 * sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i)
    std::copy_n(sums[i].begin(), 6, weights.begin() + 6 * i);
  weights.attr("dim") = Rcpp::IntegerVector::create(6, alt.ncol(), blocks);
  return weights;
}
