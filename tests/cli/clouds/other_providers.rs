//! A provider that is not pinned comes from the user's mirror, by the tool's own `init`.

use applyrace_programs::{Program, Programs};

use super::block;
use super::confinement::fetch;
use crate::common::{Folder, Ran};
use crate::hcl::{FOLDERS, change};

const SOURCE: &str = "example.test/acme/azuread";

/// Runs with a cache that has the pinned programs and no fetched provider, and with `mirror` as the only source.
fn run(folder: &Folder, more: &[&str]) -> Ran {
    let mut command = folder.command(&[&FOLDERS[..], more].concat());
    command.env_remove("APPLYRACE_PINNED_ONLY").env("APPLYRACE_CACHE_DIR", folder.path("cache"));
    command.env("TF_CLI_CONFIG_FILE", folder.path("tfrc")).output().unwrap().into()
}

#[test]
fn it_plans_if_it_can_be_had_and_is_a_stub_if_not() {
    fetch(&[Program::AzureadProvider]);
    let root = |description: &str| {
        format!(
            "terraform {{\nrequired_providers {{\nazuread = {{ source = \"{SOURCE}\", version = \"~> 1.2\" }}\n}}\n}}\n"
        ) + "provider \"azuread\" { client_secret = \"kept from it\" }\n"
            + &block(
                "azuread_group.a",
                &format!("display_name = \"a\"; security_enabled = true; description = \"{description}\""),
            )
    };
    let folder = change("", &root("old"), &root("new"));
    for name in ["cache", "mirror"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    for entry in Programs::new().cache_folder("").unwrap().read_dir().unwrap().map(Result::unwrap) {
        if entry.file_name() != "providers" {
            std::os::unix::fs::symlink(entry.path(), folder.path("cache").join(entry.file_name())).unwrap();
        }
    }
    let mirror = folder.path("mirror");
    folder
        .write("tfrc", format!("provider_installation {{\n  filesystem_mirror {{\n    path = {mirror:?}\n  }}\n}}\n"));
    run(&folder, &[]).exits(3).says("azuread_group.a (stub)").says("may be a replacement");

    // Any real provider will do under an address that is not pinned.
    let binary =
        tokio::runtime::Runtime::new().unwrap().block_on(Programs::new().path(Program::AzureadProvider)).unwrap();
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let place = mirror.join(SOURCE).join(format!("1.2.3/linux_{architecture}"));
    std::fs::create_dir_all(&place).unwrap();
    std::fs::copy(binary, place.join("terraform-provider-azuread_v1.2.3")).unwrap();
    run(&folder, &["--offline"]).exits(3).says("(stub)");
    run(&folder, &[]).exits(0).says("update azuread_group.a (modelled)");

    std::fs::remove_dir_all(mirror.join(SOURCE)).unwrap();
    run(&folder, &["--offline"]).exits(0).says("(modelled)");
    run(&folder, &["--pinned-only"]).exits(3).says("(stub)");
}
