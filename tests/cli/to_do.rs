//! The lines of `.applyrace.yaml` that an inconclusive review prints do settle it, once they are merged.

use crate::common::{Folder, Ran};

fn review(folder: &Folder) -> Ran {
    folder.run(&["review", "--against", "main"])
}

/// Commits the lines of the last review's comment to `main`, with these other files, and leaves the change as it is.
fn merge_the_lines(folder: &Folder, others: &[&str]) {
    let comment = folder.read("applyrace-report/report.md");
    assert!(comment.contains("Merge them first"), "{comment}");
    folder.write(".applyrace.yaml", comment.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0);
    folder.git(&[&["add", ".applyrace.yaml"], others].concat());
    folder.git(&["commit", "-qm", "settings"]);
}

#[test]
fn the_lines_for_a_variable_settle_the_verdict() {
    let folder = Folder::new();
    let variable = "variable \"names\" { type = list(string) }\nvariable \"tier\" {}\n";
    folder.write(".applyrace.yaml", "defaults: {varFiles: [common.tfvars]}\n");
    folder.write("common.tfvars", "tier = 1\n");
    folder.write("live/my app/main.tf", variable);
    folder.commit();
    let added = "resource \"terraform_data\" \"it\" { count = length(var.names) > 7 ? 1 : 0 }\n";
    folder.write("live/my app/main.tf", variable.to_owned() + added);
    review(&folder)
        .exits(3)
        .says("set names as it is really set")
        .says("varFiles: [\"common.tfvars\", \"live/my app/applyrace.tfvars\"]");

    folder.write("live/my app/applyrace.tfvars", "names = []\n");
    merge_the_lines(&folder, &["live/my app/applyrace.tfvars"]);
    review(&folder).exits(0);
}

#[test]
fn the_lines_for_a_folder_that_nothing_applies_settle_the_verdict() {
    let folder = Folder::new();
    folder.write("app/main.tf", "resource \"terraform_data\" \"it\" {}\n");
    folder.write("modules/old[1]/main.tf", "variable \"a\" {}\n");
    folder.commit();
    folder.write("modules/old[1]/main.tf", "variable \"b\" {}\n");
    review(&folder).exits(3).says("ignore:");
    merge_the_lines(&folder, &[]);
    review(&folder).exits(0);
}

#[test]
fn the_lines_for_a_loss_that_is_meant_let_it_through() {
    let claim = |size: &str| {
        let spec =
            format!("spec {{\naccess_modes = [\"{size}\"]\nresources {{ requests = {{ storage = \"1Gi\" }} }}\n}}");
        crate::hcl::named("persistent_volume_claim_v1.db", "db", &(spec + "\nwait_until_bound = false"))
    };
    let folder = Folder::new();
    folder.write("main.tf", claim("ReadWriteOnce"));
    folder.commit();
    folder.write("main.tf", claim("ReadWriteMany"));
    let without_a_fix = || folder.run(&["review", "--against", "main", "--no-fix"]);
    without_a_fix().exits(1).says("with its data").says("(main.tf:1, id ");
    merge_the_lines(&folder, &[]);
    without_a_fix().exits(0).says("which is accepted");
}
