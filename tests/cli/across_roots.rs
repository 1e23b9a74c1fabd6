//! One changed root destroys an object that another creates.

use crate::common::Folder;
use crate::hcl::{case, named};

const REVIEW: [&str; 3] = ["review", "--against", "main"];

/// A repository with the case's earlier roots in a commit, and its later ones in the working tree. Each root also has
/// its text of `more`.
fn handover(more: [&str; 2]) -> Folder {
    let (sides, folder) = (case("review-object-changes-root"), Folder::new());
    for side in ["before", "after"] {
        for (root, more) in ["platform", "shop"].into_iter().zip(more) {
            folder.write(&format!("{root}/main.tf"), sides.read(&format!("{side}/{root}/main.tf")) + more);
        }
        if side == "before" {
            folder.write(".gitignore", "applyrace-report\nstate\n");
            folder.commit();
        }
    }
    folder
}

#[test]
#[ignore = "slow: two reviews of two roots"]
fn slow_an_object_that_changes_its_root_is_a_race_that_one_patch_mends() {
    let folder = handover(["", ""]);
    let ran = folder.run(&REVIEW).exits(1).says("platform destroys Namespace shop");
    ran.says("+removed {").says("+import {");
    let file = folder.report().row("platform to shop", "apply")["fix"]["offer"]["file"].clone();
    folder.git(&["apply", &format!("applyrace-report/{}", file.as_str().unwrap())]);
    folder.run(&REVIEW).exits(0);
}

#[test]
#[ignore = "slow: two reviews of two roots"]
fn slow_two_roots_that_lead_to_different_clusters_do_not_race() {
    let provider = |host: &str| format!("provider \"kubernetes\" {{\nhost = \"https://{host}.test\"\n}}\n");
    handover([&provider("east"), &provider("west")]).run(&REVIEW).exits(0);
    // One cluster cannot have this map twice.
    let map = named("config_map_v1.own", "own", "");
    handover([&map, &map]).run(&REVIEW).exits(0);
}
