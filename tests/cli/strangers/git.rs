//! git takes nothing from the files under review, and the base is the right one.

use super::{Machine, PullRequest};
use crate::common::Folder;
use crate::hcl::config_map;

#[test]
fn a_committed_repository_is_not_taken_for_the_real_one() {
    let request = PullRequest::with_a_race(&[]);
    let config = format!(
        "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n[filter \"x\"]\nclean = \"touch {}; cat\"\n",
        request.outside("ran")
    );
    request.write(&[
        ("live/prod/HEAD", "ref: refs/heads/main\n"),
        ("live/prod/objects/keep", ""),
        ("live/prod/refs/keep", ""),
    ]);
    for step in [&["add", "main.tf"][..], &["commit", "-qm", "inner"]] {
        request.repository.git(&[&["-C", "live/prod", "--git-dir=.", "--work-tree=."], step].concat());
    }
    request.write(&[("live/prod/config", &config), ("live/prod/.gitattributes", "*.tf filter=x\n")]);
    request.write(&[("live/prod/main.tf", &config_map("new", "shop", "2"))]);
    let mut command = request.command(&[".", "--list"]);
    command.current_dir(request.repository.path("live/prod"));
    Machine::Bubblewrap.run(command).exits(0).says("live/prod  live/prod/");
    assert!(!request.outside.path("ran").exists());
}

#[test]
fn a_commit_chooses_no_filter_and_no_git() {
    let request = PullRequest::with_a_race(&[]);
    let touch = format!("touch {}", request.outside("ran"));
    request.outside.write("home/.gitconfig", format!("[filter \"x\"]\nclean = \"{touch}; cat\"\nrequired = true\n"));
    request.write(&[(".gitattributes", "*.tf filter=x\n"), ("git", &format!("#!/bin/sh\n{touch}\n"))]);
    let mut command = request.command(&["--list"]);
    command.env("PATH", format!(".:{}", std::env::var("PATH").unwrap()));
    // git compares the content only of a file that is not as its index says.
    request.write(&[("live/prod/main.tf", &config_map("old", "shop", "2"))]);
    Machine::Bubblewrap.run(command).exits(0).says("live/prod");
    assert!(!request.outside.path("ran").exists());
}

#[test]
fn a_shallow_clone_with_no_merge_base_is_refused_until_it_is_deepened() {
    let request = PullRequest::on(&[("theirs/main.tf", &config_map("a", "a", "1"))]);
    request.write(&[("ours/main.tf", &config_map("a", "a", "1"))]);
    request.repository.commit();
    request.repository.git(&["checkout", "-q", "main"]);
    request.write(&[("theirs/main.tf", &config_map("b", "a", "1"))]);
    request.repository.commit();
    let (clone, url) = (Folder::new(), format!("file://{}", request.repository.path("").display()));
    clone.git(&["clone", "-q", "--depth", "1", "--no-single-branch", "--branch", "change", &url, "."]);
    let list = || clone.run(&["review", "--against", "origin/main", "--list"]);
    list().exits(2).says("`git fetch --unshallow`");
    clone.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(list().exits(0).stdout, "ours  ours/main.tf\n");
}
