"""Each way of installing gives a program and a library that work away from the checkout."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PROGRAM, Case, Word, run

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(PROGRAM).parent
MANIFEST = BUILD / "install_manifest.txt"
CMAKE = os.environ["CUZK_CMAKE"]


def docker_steps(program: str) -> list[list[str]]:
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"RUN {program} ")]


def glibc(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.rglob(pattern)
    return found


class Installation(Case):
    def setUp(self) -> None:
        super().setUp()
        os.chdir(self.folder)
        self.addCleanup(os.chdir, ROOT)

    def set_the_manifest_aside(self) -> None:
        """It may list a real installation, and belong to root."""
        if MANIFEST.exists():
            self.addCleanup(MANIFEST.rename(MANIFEST.with_suffix(".aside")).rename, MANIFEST)
        self.addCleanup(MANIFEST.unlink, missing_ok=True)

    def check_proving(self, prefix: Path) -> None:
        """With the program, and with the example as pkg-config has it built."""
        cuzk, example = prefix / "bin/cuzk", self.folder / "prove"
        work = Path(tempfile.mkdtemp(dir=self.folder))
        request, proof = work / "request.json", work / "proof"
        run(cuzk, "setup", "wpost-2k", "--params", work)
        run(cuzk, "sample", "wpost-2k", "-o", request)
        run(cuzk, "prove", request, "-o", proof, "--params", work, "--allow-dev-params")
        self.assertEqual(run(cuzk, "verify", request, proof, "--params", work).stdout, "valid\n")

        description = only(prefix, "cuzk.pc")
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", description).stdout)
        strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        run("cc", *strict, only(prefix, "prove.c"), *flags, f"-Wl,-rpath,{description.parents[1]}", "-o", example)
        result = run(example, request, f"srs.param_cache={work}", "srs.allow_dev_params=true", "gpus.backend=auto")
        self.assertEqual((result.stdout[:6], result.stderr), ("valid ", ""))
        proof.write_bytes(bytes.fromhex(result.stdout[6:]))
        run(cuzk, "verify", request, proof, "--params", work)

    def check_files(self, prefix: Path, final_prefix: Word) -> None:
        for name in (
            "bin/cuzk-bench",
            "bin/cuzk-fetch",
            "bin/cuzk-fleet",
            "share/cuzk/cuzk.toml",
            "share/cuzk/deploy/grafana/dashboard.json",
            "share/cuzk/deploy/haproxy/haproxy.cfg",
            "share/doc/cuzk/install.md",
            "lib/systemd/system/cuzk.socket",
            "lib/sysusers.d/cuzk.conf",
        ):
            self.assertTrue((prefix / name).is_file(), name)
        unit = (prefix / "lib/systemd/system/cuzk.service").read_text()
        self.assertIn(f'\nExecStart="{final_prefix}/bin/cuzk" serve\n', unit)

        licences = (prefix / "share/doc/cuzk/licences.md").read_text()
        linked = re.findall(
            r"(?m)^foreach\(name (.*)\)", (Path(__file__).parents[2] / "cmake/dependencies.cmake").read_text()
        )[0].split()
        for program in (prefix / "bin").iterdir():
            linked += re.findall(r"NEEDED +lib([\w+-]+)\.so", run("objdump", "-p", program).stdout)
        for name in linked:
            self.assertIn(f"`lib{name.partition('_')[0].removesuffix('-2')}", licences)

        library = only(prefix, "libcuzk.so.1")
        exported = re.findall(r" [^A] (\w+)", run("nm", "--dynamic", "--defined-only", library).stdout)
        declared = re.findall(r"^\w.*\b(cuzk_\w+)\(", (prefix / "include/cuzk.h").read_text(), re.MULTILINE)
        self.assertEqual(sorted(exported), sorted(declared))
        for program in library, *(prefix / "bin").iterdir():
            self.assertNotRegex(run("objdump", "-p", program).stdout, r"R(UN)?PATH")

    def check_package(self, package: Path) -> None:
        root = self.folder / "root"
        self.assertIn("libcurl4", run("dpkg-deb", "--field", package, "Depends").stdout)
        for line in run("dpkg-deb", "--contents", package).stdout.splitlines():
            self.assertRegex(line, r"^(lrwxrwxrwx|[-d]rw.r-.r-.) root/root .* \./(usr/|$)")
        if os.geteuid() == 0 and shutil.which("systemd-sysusers"):
            (root / "etc").mkdir(parents=True)
            (root / "var/lib/dpkg").mkdir(parents=True)
            elsewhere = [f"--root={root}", f"--log={root}/log", "--force-script-chrootless", "--force-depends"]
            run("dpkg", *elsewhere, "--install", package)
            self.assertRegex((root / "etc/passwd").read_text(), "(?m)^cuzk:")
        else:
            run("dpkg-deb", "--extract", package, root)
        self.check_files(root / "usr", "/usr")
        self.check_proving(root / "usr")
        (step,) = docker_steps("cuzk")
        self.assertRegex(run(root / "usr/bin/cuzk", *step[1:], "-c", os.devnull).stdout, "ok +proof")


class Prefix(Installation):
    def setUp(self) -> None:
        super().setUp()
        self.set_the_manifest_aside()
        self.prefix = self.folder / "a prefix"
        run(CMAKE, "--install", BUILD, "--prefix", self.prefix.name)
        self.cuzk = self.prefix / "bin/cuzk"

    def commands(self) -> dict[str, list[str]]:
        """The options of each, as the help has them."""
        overviews = run(self.cuzk, "--help").stdout, run(self.cuzk, "fleet", "--help").stdout
        tables = [text.split("Commands:\n")[1].split("\n\n")[0] for text in overviews]
        names = [line.strip().split("  ")[0] for table in tables for line in table.splitlines()]
        names.remove("fleet")  # only a group
        helps = {name: run(self.cuzk, *name.split(), "--help").stdout for name in names}
        return {name: re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE) for name, text in helps.items()}

    def completions(self, line: str) -> list[str]:
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cuzk; echo "${COMPREPLY[@]}"'
        file = self.prefix / "share/bash-completion/completions/cuzk"
        return run("bash", "-c", script, file, "cuzk", *line.split(" ")).stdout.split()

    def test_it_stays_under_the_prefix_and_proves_wherever_it_is_moved(self) -> None:
        listed = {Path(line).resolve() for line in MANIFEST.read_text().splitlines()}
        self.assertEqual(listed, {path.resolve() for path in self.prefix.rglob("*") if not path.is_dir()})
        self.check_files(self.prefix, self.prefix)
        moved = self.prefix.rename(self.folder / "moved")
        self.check_proving(moved)

        run(CMAKE, "-S", moved / "share/doc/cuzk/examples", "-B", "example", f"-DCMAKE_PREFIX_PATH={moved}")
        run(CMAKE, "--build", "example")
        self.assertIn(
            "tpu", run("example/prove", only(self.folder, "request.json"), "gpus.backend=tpu", status=1).stderr
        )
        run("c++", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", "-x", "c++", moved / "include/cuzk.h")

    def test_the_man_page_and_completion_have_every_command_and_option(self) -> None:
        page = run("groff", "-ww", "-man", "-Tascii", "-P-cbou", "-rLL=200n", self.prefix / "share/man/man1/cuzk.1")
        self.assertEqual(page.stderr, "")
        common = {"--help", "--version", "--log-level"}
        for name, options in self.commands().items():
            section = re.split(r"\n {0,3}\w", page.stdout.split(f"\n   cuzk {name}", 1)[1])[0]
            own = set(options) - common
            self.assertLessEqual(own, set(re.findall(r"--[\w-]+", section)), name)
            self.assertIn(name.split()[0], self.completions(""))
            self.assertEqual(set(self.completions(f"{name} --")), own | common)
        self.assertEqual(self.completions("params "), ["list", "check", "fetch", "derive"])
        self.assertEqual(self.completions("fleet s"), ["status", "serve"])
        self.assertEqual(self.completions("fleet rent fleet.toml --d"), ["--dry-run"])
        self.assertEqual(self.completions("params fetch --replace snap-3"), ["snap-32g"])
        self.assertEqual(self.completions("bench --addr x ms"), ["msm"])
        self.assertEqual(self.completions("--device c"), ["cuda", "cpu"])
        self.assertEqual(self.completions("setup --params "), [])
        self.assertEqual(self.completions("prove "), [])

    def test_the_program_alone_describes_only_itself(self) -> None:
        (self.prefix / "bin/cuzk-fleet").unlink()
        for words in ["manual"], ["completion", "bash"]:
            text = run(self.cuzk, *words).stdout
            self.assertIn("params fetch", text)
            self.assertNotIn("fleet rent", text)

    def test_the_unit(self) -> None:
        unit = self.prefix / "lib/systemd/system/cuzk.service"
        hiding = "PrivateDevices|DevicePolicy|DeviceAllow|ProtectClock|PrivateTmp|DynamicUser|ProcSubset|PrivateNetwork"
        self.assertNotRegex(unit.read_text(), f"(?m)^({hiding})=")
        self.assertRegex(unit.read_text(), r"(?m)^ExecReload=.*kill -HUP")
        socket, sample = unit.with_suffix(".socket"), (self.prefix / "share/cuzk/cuzk.toml").read_text()
        (path,) = re.findall(r"(?m)^ListenStream=(.*)$", socket.read_text())
        self.assertIn(f'\nlisten = "unix://{path}"\n', sample)
        if not shutil.which("systemd-analyze"):
            self.skipTest("systemd-analyze is not installed")
        complaints = run("systemd-analyze", "verify", "--man=no", unit, socket).stderr
        self.assertNotRegex(complaints, r"cuzk\.(service|socket)")


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
class Package(Installation):
    def test_it_installs_and_proves(self) -> None:
        self.set_the_manifest_aside()
        run(Path(CMAKE).with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (package,) = self.folder.glob("*.deb")
        self.check_package(package)


@unittest.skipUnless(shutil.which("dpkg-shlibdeps") and (ROOT / ".git").exists(), "it needs dpkg-dev and a git clone")
@unittest.skipIf(glibc(platform.libc_ver()[1]) > (2, 36), "this glibc is too new to build a release on")
class Clone(Installation):
    def test_the_steps_of_the_dockerfile_give_a_package_and_an_installation_that_prove(self) -> None:
        """It builds the last commit, for the CPU alone."""
        clone, prefix = self.folder / "clone", self.folder / "prefix"
        run("git", "clone", "--quiet", ROOT.as_uri(), clone)
        (step,) = docker_steps("make")
        unmade = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "CMAKE_FLAGS"))}
        subprocess.run(step, cwd=clone, env=unmade | {"CUDA": "off"}, check=True)
        run(CMAKE, "--install", clone / "build-release", "--prefix", prefix)
        (built,) = (clone / "build-release").glob("cuzk_*.deb")
        package = built.rename(self.folder / built.name)
        shutil.rmtree(clone)
        depends = run("dpkg-deb", "--field", package, "Depends").stdout
        self.assertNotRegex(depends, r"lib(ssl|event|nghttp2|protobuf|yajl|stdc)")
        self.assertLessEqual(glibc(re.findall(r"libc6 \(>= ([\d.]+)", depends)[0]), (2, 35))
        self.check_files(prefix, prefix)
        self.check_proving(prefix)
        self.check_package(package)


if __name__ == "__main__":
    unittest.main()
