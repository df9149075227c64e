#include "core/io/input.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <utility>
#include <vector>

#include "core/io/text.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t piece_per_thread = std::size_t{1} << 19;
constexpr std::size_t largest_piece = std::size_t{1} << 24;
constexpr std::size_t largest_block = std::size_t{1} << 16;
constexpr std::size_t block_header = 18;
constexpr std::size_t block_trailer = 8;

InputError truncated(const std::string& sign) {
  return InputError{"The file is truncated: " + sign + ". Copy or make it again."};
}

InputError damaged() { return InputError{"The compressed data are damaged."}; }

// bgzip is gzip in members of at most 64 KiB, each with its length in an extra field "BC".
bool starts_block(std::string_view bytes) {
  return bytes.size() >= block_header && starts_with(bytes, "\x1f\x8b\x08\x04") &&
         bytes.substr(10, 6) == "\6\0BC\2\0"sv;
}

void refuse_other_formats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, const char*>, 6> signatures{{
      {"BZh9", "compressed with bzip2. Unpack it, or use gzip"},
      {"\xfd\x37zXZ", "compressed with xz. Unpack it, or use gzip"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd. Unpack it, or use gzip"},
      {"PK\3\4", "a zip archive or a spreadsheet. Unpack it, or save it as text"},
      {"\xff\xfe", "in UTF-16. Save it as UTF-8 text"},
      {"\xfe\xff", "in UTF-16. Save it as UTF-8 text"},
  }};
  for (const auto& [signature, advice] : signatures) {
    if (starts_with(start, signature)) throw InputError("The file is " + std::string(advice) + ".");
  }
}

// zlib checks the block's checksum and length.
void inflate_block(std::string_view block, char* out, std::size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(block.data());
  stream.avail_in = static_cast<uInt>(block.size());
  stream.next_out = reinterpret_cast<Bytef*>(out);
  stream.avail_out = static_cast<uInt>(size);
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status != Z_STREAM_END || stream.avail_in != 0 || stream.avail_out != 0) throw damaged();
}

void run_together(const SideWork& first, const SideWork& second) {
  const auto task = [&](std::size_t i) {
    i < first.count ? first.task(i) : second.task(i - first.count);
  };
  if (first.count + second.count == 1) return task(0);
  parallel_for(first.count + second.count, task);
}

}  // namespace

Input::Input(const std::string& path)
    : file_(std::fopen(path.c_str(), "rb"), [](std::FILE* file) { return std::fclose(file); }),
      stream_(nullptr, gzclose) {
  if (!file_) throw InputError("The file cannot be opened.");
  std::array<char, block_header> bytes{};
  const std::string_view start(bytes.data(), std::fread(bytes.data(), 1, block_header, &*file_));
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) throw InputError("It is not a regular file.");
  refuse_other_formats(start);
  blocked_ = starts_block(start);
  if (!blocked_ && starts_with(start, "\x1f\x8b")) {
    stream_.reset(gzopen(path.c_str(), "rb"));
    if (!stream_) throw InputError("The file cannot be opened.");
    gzbuffer(stream_.get(), largest_block);
  }
}

void Input::read(std::string& buffer, const SideWork& side) {
  check_interrupt();
  const std::size_t kept = buffer.size();
  if (blocked_) {
    read_blocks(buffer, side);
  } else {
    run_together({1, [&](std::size_t) { read_stream(buffer); }}, side);
  }
  if (!started_ && starts_with(buffer, "\xef\xbb\xbf")) buffer.erase(0, 3);
  started_ = true;
  // Small files and headers are read without paying for a large buffer. Then each thread gets what
  // stays in its cache, unless the caller is gathering one long line or a whole file.
  const std::size_t wanted = std::max(thread_count() * piece_per_thread, kept);
  piece_size_ = std::min({4 * piece_size_, wanted, largest_piece});
}

void Input::read_stream(std::string& buffer) {
  const std::size_t kept = buffer.size();
  buffer.resize(kept + piece_size_);
  std::size_t size = 0;
  if (stream_) {
    const int count = gzread(stream_.get(), &buffer[kept], static_cast<unsigned>(piece_size_));
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status == Z_BUF_ERROR) throw truncated("its compressed data stop in the middle");
    if (count < 0) throw damaged();
    size = count;
    bytes_read_ = static_cast<double>(gzoffset(stream_.get()));
  } else {
    size = std::fread(&buffer[kept], 1, piece_size_, file_.get());
    if (std::ferror(file_.get()) != 0) throw InputError("The file cannot be read to its end.");
    bytes_read_ += static_cast<double>(size);
  }
  buffer.resize(kept + size);
  ended_ = size < piece_size_;
}

// Appends the next block to `packed_`, and returns its length, which is 0 at the end of the file.
std::size_t Input::load_block() {
  const std::size_t start = packed_.size();
  const auto load = [&](std::size_t from, std::size_t to) {
    packed_.resize(start + to);
    return std::fread(&packed_[start + from], 1, to - from, file_.get());
  };
  const std::size_t count = load(0, block_header);
  if (count == 0 && closed_) return 0;
  if (count == 0) throw truncated("it lacks the closing block of a bgzip file");
  if (count < block_header) throw truncated("its compressed data stop in the middle");
  const std::string_view header = std::string_view(packed_).substr(start);
  if (!starts_block(header)) throw InputError("The file is damaged, or only partly bgzip.");
  const std::size_t length = little_endian(header.substr(block_header - 2)) + 1;
  if (length < block_header + block_trailer) throw damaged();
  if (load(block_header, length) < length - block_header) {
    throw truncated("its compressed data stop in the middle");
  }
  bytes_read_ += static_cast<double>(length);
  return length;
}

void Input::read_blocks(std::string& buffer, const SideWork& side) {
  struct Block {
    std::size_t from, length, to, size;
  };
  std::vector<Block> blocks;
  packed_.clear();
  std::size_t end = buffer.size();
  while (end - buffer.size() < piece_size_ && packed_.size() < piece_size_) {
    const std::size_t from = packed_.size();
    const std::size_t length = load_block();
    ended_ = length == 0;
    if (ended_) break;
    const std::size_t size = little_endian(std::string_view(packed_).substr(from + length - 4));
    if (size > largest_block) throw damaged();
    closed_ = size == 0;
    blocks.push_back({from, length, end, size});
    end += size;
  }
  buffer.resize(end);
  const auto inflate_one = [&](std::size_t i) {
    const Block& block = blocks[i];
    inflate_block({&packed_[block.from], block.length}, &buffer[block.to], block.size);
  };
  // Blocks are the shorter tasks, so they go last, to even out the threads.
  run_together(side, {blocks.size(), inflate_one});
}

std::string read_text(const std::string& path, double limit) {
  Input input(path);
  std::string text;
  while (!input.ended()) {
    const std::size_t seen = text.size();
    input.read(text);
    if (text.find('\0', seen) != std::string::npos) {
      throw InputError("The file is binary or in UTF-16. Save it as UTF-8 text.");
    }
    if (static_cast<double>(text.size()) > limit) {
      throw InputError("The file is too large for the limit in options(demefit.memory_limit = ).");
    }
  }
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

}  // namespace demefit::io
