//! Rebuilds when a built-in file changes, which `include_dir!` alone does not notice.

fn main() {
    println!("cargo::rerun-if-changed=library");
}
