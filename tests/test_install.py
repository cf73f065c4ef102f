"""An installation works on its own, wherever it is put."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from commands import ROOT, CommandTest

BUILD = Path(os.environ["TEST_BUILD"])
TOOLCHAIN = os.environ["VK_PREFIX"]
BINDLESS = BUILD / "examples/bindless/bindless"

# Valid as C and as C++. It also defines a name that the library uses inside.
PROGRAM = """#include <spvsan/spvsan.h>
#include <stdio.h>
int map_get;
int main(void)
{
    static const uint32_t words[5] = {0};
    spvsan_instrument_params params = {words, 5};
    spvsan_shader *shader;
    spvsan_error error;
    if (spvsan_instrument(&params, &shader, &error) == SPVSAN_ERROR_MALFORMED)
        printf("spvsan %s\\n", spvsan_version());
    return map_get;
}
"""
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(user C CXX)
find_package(spvsan REQUIRED)
add_executable(shared user.cpp)
target_link_libraries(shared PRIVATE spvsan::spvsan)
add_executable(static user.c)
target_link_libraries(static PRIVATE spvsan::static)
"""


@unittest.skipIf(os.environ["TEST_SANITIZER"], "not applicable: a sanitized build is not for installing")
class Install(CommandTest):
    def assert_catches_a_fault(self, prefix):
        self.call(prefix / "bin/spvsan", "run", "--report", "report.jsonl", "--", BINDLESS, "out.ppm", status=1)
        self.assertEqual(json.loads(self.read("report.jsonl"))["kind"], "descriptor-index")

    def assert_stands_alone(self, prefix):
        for path in (path for path in prefix.rglob("*") if path.is_file() and "doc" not in path.parts):
            content = path.read_bytes()
            if content.startswith(b"\x7fELF"):
                dynamic = self.call("readelf", "--dynamic", path).text
                self.assertNotRegex(dynamic, "RPATH|RUNPATH")
                for library in re.findall(r"NEEDED.*\[(.*)\]", dynamic):
                    self.assertRegex(library, r"^(libc|libpthread|ld-linux.*)\.so")
            elif path.suffix != ".a":
                for folder in (ROOT, BUILD, TOOLCHAIN, self.folder):
                    self.assertNotIn(f"{folder}/".encode(), content, path)

    def assert_exposes_the_headers_names(self, prefix):
        headers = "".join(path.read_text() for path in prefix.glob("include/spvsan/*.h"))
        declared = set(re.findall(r"^SPVSAN_API [^(]*?(\w+)\(", headers, re.M))
        for pattern, flag in (("lib*/libspvsan.a", "--extern-only"), ("lib*/libspvsan.so", "--dynamic")):
            symbols = self.call("nm", "--defined-only", flag, next(prefix.glob(pattern))).text
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)), declared)

    def assert_links(self, prefix):
        version = self.spvsan("--version").text
        for name, content in {"user.c": PROGRAM, "user.cpp": PROGRAM, "CMakeLists.txt": PROJECT}.items():
            self.write(name, content)
        self.call("cmake", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "--build", "user")
        [package] = prefix.glob("lib*/pkgconfig")
        env = {**os.environ, "PKG_CONFIG_PATH": str(package), "LD_LIBRARY_PATH": str(package.parent)}
        self.call("sh", "-c", "cc user.c -o user/packaged $(pkg-config --cflags --libs spvsan)", env=env)
        for program in ("shared", "static", "packaged"):
            self.assertEqual(self.call(f"user/{program}", env=env).text, version)

    def test_from_the_archive(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        [archive] = self.folder.glob("packed/spvsan-*.tar.gz")
        prefix = self.folder / "unpacked"
        prefix.mkdir()
        self.call("tar", "--strip-components=1", "-xf", archive, "-C", prefix)
        shutil.rmtree(archive.parent)
        self.assertIn(".TH SPVSAN 1", (prefix / "share/man/man1/spvsan.1").read_text())
        self.assert_stands_alone(prefix)
        self.assert_exposes_the_headers_names(prefix)
        self.assert_links(prefix)
        self.assert_catches_a_fault(prefix.rename(self.folder / "moved, with blanks"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_from_the_debian_package(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", "packed")
        [package] = self.folder.glob("packed/spvsan_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends").text, r"^libc6 [^,]*$")
        self.call("dpkg-deb", "--extract", package, "root")
        self.assert_catches_a_fault(self.folder / "root/usr")

    def test_the_conda_recipe_has_this_version(self):
        version = self.spvsan("--version").text.split()[1]
        self.assertIn(f"version: {version}\n", (ROOT / "packaging/conda/recipe.yaml").read_text())

    @unittest.skipUnless((ROOT / ".git").exists(), "not applicable: this is no git checkout")
    def test_from_a_clone_that_is_then_deleted(self):
        self.call("git", "clone", "--depth=1", ROOT.as_uri(), "clone")
        prefix = self.folder / "installed"
        env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        unoptimized = "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=None"  # It builds in a third of the time.
        self.call("make", "-C", "clone", "install", f"PREFIX={prefix}", unoptimized, env=env)
        shutil.rmtree(self.folder / "clone")
        self.assert_stands_alone(prefix)
        self.assert_catches_a_fault(prefix)
