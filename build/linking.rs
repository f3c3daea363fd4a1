//! Every tool call of an agent starts this binary twice, so it is linked to start quickly.

use std::process::Command;

use crate::{variable, write_out};

pub fn choose() {
    let target = |key: &str| variable(&format!("CARGO_CFG_TARGET_{key}"));
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static")
    {
        return;
    }
    // Relocating our tables at each start costs as much as the hook's own work. The stack and the
    // heap are still placed at random.
    link("-no-pie");
    if variable("PROFILE") == "release" && has_static_libc() {
        link_statically();
        gather_hook_functions();
    } else {
        // One shared library fewer to find and map.
        link("-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    }
}

/// Some systems ship it as a separate package, and another target's compiler is not `cc`.
fn has_static_libc() -> bool {
    let asked = Command::new("cc").arg("-print-file-name=libc.a").output();
    variable("HOST") == variable("TARGET") && asked.is_ok_and(|it| it.stdout.starts_with(b"/"))
}

/// A package cannot turn `crt-static` on for itself, and without it rustc asks for the shared
/// libraries. So the linker first finds scripts of their names, which lead to the archives.
fn link_statically() {
    for (name, archives) in [
        ("libc.so", "-l:libc.a -l:libgcc.a -l:libgcc_eh.a"),
        ("libgcc_s.so", "-l:libgcc_eh.a"),
        ("libm.so", "-l:libm.a"),
    ] {
        write_out(name, &format!("GROUP({archives})\n"));
    }
    link(&format!("-L{}", variable("OUT_DIR")));
    link("-static");
}

/// A hook runs a twentieth of the code. Scattered, mapping those pages takes longer than its work.
fn gather_hook_functions() {
    // Not every linker takes such a script.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    if !variable("RUSTC_LINKER").is_empty() || flags.contains("link") {
        return;
    }
    let group = |names: &str| {
        let sections = names.lines().map(|name| format!(".text.{name}* .text.unlikely.{name}*\n"));
        format!("*({})\n", String::from_iter(sections))
    };
    let groups = String::from_iter(include_str!("hook-functions.txt").split("\n\n").map(group));
    let script = write_out(
        "hook.ld",
        &format!("SECTIONS {{ .text.hook : {{ {groups} }} }} INSERT BEFORE .text;"),
    );
    let trial = Command::new("cc")
        .args([&write_out("trial.c", "int main(void) { return 0; }"), "-T", &script])
        .current_dir(variable("OUT_DIR"))
        .output();
    if trial.is_ok_and(|it| it.status.success()) {
        link(&format!("-T{script}"));
    }
}

fn link(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}
