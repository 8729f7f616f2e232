#include "root.hpp"

namespace wxtoken::test {
namespace {

std::string processor_of(const std::string& program) {
  return contains(output_of({"readelf", "--file-header", program}), "AArch64") ? "aarch64" : "x86_64";
}

}  // namespace

std::string NamedIssuer::config() const {
  return setting("state_dir", "/var/lib/wxtoken") + "[apps.\"商城\"]\n" +
         app_keys("https://issuer.test:" + std::to_string(fake.port()));
}

Root::Root() { output_of({"install", "-d", path()}); }

void Root::write(const std::string& file, const std::string& content) const {
  output_of({"install", "-D", "--mode=644", "/dev/stdin", path(file)}, {.input = content});
}

void Root::copy(const std::string& source, const std::string& file) const {
  output_of({"install", "-D", source, path(file)});
}

Strings Root::program(const std::string& file) const {
  const std::string processor = processor_of(path(file));
  if (output_of({"uname", "--machine"}) == processor + "\n") return {file};
  copy("/usr/bin/qemu-" + processor + "-static", "/qemu");
  return {"/qemu", file};
}

Result Root::run(const Strings& command) const { return test::run(concat({"chroot", path()}, command)); }

Result Root::run_as(const std::string& user, const Strings& command) const {
  return test::run(concat({"chroot", "--userspec=" + user, "--groups=", path()}, command));
}

}  // namespace wxtoken::test
