// PLINK's .bed and EIGENSTRAT's .geno, plain or packed: a row of diploid genotypes for each line of
// a second file, which lists the sites.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/io/site_table.h"

namespace demefit::io {

// As Scanner::scan(). The roster has a sample for each line of the .fam or .ind file.
void scan_genotype_rows(const std::string& path, const std::string& sites_path, double memory_limit,
                        const std::function<void(double)>& progress, SiteTable& table);

}  // namespace demefit::io
