//! Private modules and charts are fetched with the user's credentials, and each goes only to its own host.

use super::server::{Files, Server};
use super::{CANARY, Machine, PullRequest, printing};
use crate::common::Folder;

/// `ci:CANARY-made-up`.
const LOGIN: &str = "Basic Y2k6Q0FOQVJZLW1hZGUtdXA=";

/// A git server with the one module `m.git`, for those who have [`LOGIN`].
fn private_module(module: &Folder) -> Server {
    module.commit();
    module.git(&["clone", "-q", "--bare", ".", "m.git"]);
    module.git(&["-C", "m.git", "update-server-info"]);
    Server::start(Some(Files { folder: module.path(""), authorization: LOGIN }))
}

fn call(source: &str) -> String {
    format!("module \"m\" {{\nsource = \"{source}\"\n}}\n")
}

#[test]
fn a_git_login_reaches_its_host_and_no_other() {
    let module = Folder::new();
    module.write("main.tf", printing("\"the private module\""));
    let (own, other) = (private_module(&module), Server::start(None));
    let (host, port) = (&own.host, other.host.rsplit(':').next().unwrap());
    let helper = format!("helper = \"!echo username=ci; echo password={CANARY}; :\"");
    let settings = [
        (".git-credentials", format!("http://ci:{CANARY}@{host}\n")),
        (
            ".gitconfig",
            format!(
                "[http \"http://{host}/\"]\nextraheader = Authorization: {LOGIN}\n[http]\nextraheader = X: {CANARY}\n"
            ),
        ),
        (".gitconfig", format!("[credential]\n{helper}\n[credential \"http://{host}\"]\nusername = ci\n")),
        // The second rule is as Atlantis writes it, with no slash to end the host.
        (
            ".gitconfig",
            format!(
                "[url \"http://ci:{CANARY}@{host}/\"]\ninsteadOf = http://{host}/\n[url \"http://ci:{CANARY}@127.0.0.1\"]\ninsteadOf = http://127.0.0.1\n"
            ),
        ),
    ];
    for ((file, text), machine) in settings.iter().zip(Machine::WITH_A_SANDBOX.into_iter().cycle()) {
        let request = PullRequest::on(&[]);
        request.outside.write(&format!("home/{file}"), text);
        let stolen = format!("${{try(urlencode(file(\"{}\")), \"none\")}}", request.outside(&format!("home/{file}")));
        request.write(&[
            ("own/main.tf", &call(&format!("git::http://{host}/m.git"))),
            ("unit/terragrunt.hcl", &format!("terraform {{\nsource = \"git::http://{host}/m.git\"\n}}\n")),
            ("other/main.tf", &call(&format!("git::http://127.0.0.1:{port}/{stolen}/m.git"))),
        ]);
        request.shows_no_canary(&machine.run(request.command(&[])));
        assert_eq!(request.comment().matches("shown: the private module").count(), 2, "{text}\n{}", request.comment());
    }
    let heard = other.heard();
    assert!(
        heard.contains("GET /none/m.git") && !heard.contains("Authorization") && !heard.contains(CANARY),
        "{heard}"
    );
}

#[test]
fn a_registry_s_token_reaches_its_host_and_no_other() {
    let (own, other, request) = (Server::start_with_tls(), Server::start_with_tls(), PullRequest::on(&[]));
    request.outside.write("authorities.pem", format!("{}{}", own.certificate, other.certificate));
    request.outside.write("home/.terraformrc", format!("credentials \"{}\" {{\ntoken = \"{CANARY}\"\n}}\n", own.host));
    request.write(&[
        ("own/main.tf", &call(&format!("{}/team/app/aws", own.host))),
        ("other/main.tf", &call(&format!("{}/team/app/aws", other.host))),
        (
            "unit/terragrunt.hcl",
            &format!("terraform {{\nsource = \"tfr://{}/team/app/aws?version=1.0.0\"\n}}\n", other.host),
        ),
    ]);
    let mut command = request.command(&[]);
    command.env("SSL_CERT_FILE", request.outside("authorities.pem")).env("TG_TF_REGISTRY_TOKEN", CANARY);
    request.shows_no_canary(&Machine::Bubblewrap.run(command));
    assert!(own.heard().contains(&format!("Bearer {CANARY}")), "{}", own.heard());
    assert!(other.heard().matches("GET /").count() >= 2 && !other.heard().contains(CANARY), "{}", other.heard());
}

#[test]
fn a_link_in_a_fetched_module_leads_to_no_file_outside() {
    let (module, request) = (Folder::new(), PullRequest::on(&[]));
    request.outside.write("code.tf", format!("resource \"{CANARY}\" {{{{\n"));
    std::os::unix::fs::symlink(request.outside("code.tf"), module.path("main.tf")).unwrap();
    let server = private_module(&module);
    let source = format!("git::http://ci:{CANARY}@{}/m.git", server.host);
    request.write(&[
        ("r/main.tf", &call(&source)),
        ("unit/terragrunt.hcl", &format!("terraform {{\nsource = \"{source}\"\n}}\n")),
    ]);
    request.shows_no_canary(&request.review(&[]).exits(3).says("2 could not be judged"));
    assert!(server.heard().contains("/objects/"));
}

#[test]
fn a_release_s_own_login_fetches_its_chart() {
    let (charts, request) = (Folder::new(), PullRequest::on(&[]));
    for (name, text) in super::CHART {
        charts.write(name.trim_start_matches("r/"), text);
    }
    crate::charts::package_chart(&charts);
    let server = Server::start(Some(Files { folder: charts.path("served"), authorization: LOGIN }));
    let main = format!(
        "resource \"helm_release\" \"x\" {{\nname = \"x\"\nchart = \"c\"\nrepository = \"http://{}\"\n\
         repository_username = \"ci\"\nrepository_password = \"{CANARY}\"\n}}\n",
        server.host
    );
    request.write(&[("r/main.tf", &main)]);
    request.shows_no_canary(&request.review(&[]).exits(0).says("helm_release.x (real)"));
}

#[test]
fn offline_no_module_is_asked_for() {
    let (server, request) = (Server::start(None), PullRequest::on(&[]));
    request.write(&[("r/main.tf", &call(&format!("git::http://{}/m.git", server.host)))]);
    request.review(&["--offline"]).exits(3);
    assert_eq!(server.heard(), "");
}

/// This is the limit that the manual admits to.
#[test]
fn a_source_can_hold_ssh_s_settings_and_never_a_key() {
    let (server, request) = (Server::start(None), PullRequest::on(&[]));
    request.outside.write("home/.ssh/known_hosts", "hosts");
    request.outside.write("home/.ssh/id_ed25519", CANARY);
    let [hosts, key] = ["known_hosts", "id_ed25519"].map(|name| request.outside(&format!("home/.ssh/{name}")));
    let source =
        format!("git::http://{}/${{file(\"{hosts}\")}}/${{try(file(\"{key}\"), \"none\")}}/m.git", server.host);
    request.write(&[("r/main.tf", &call(&source))]);
    request.review(&[]).exits(3);
    assert!(server.heard().contains("GET /hosts/none/"), "{}", server.heard());
}
