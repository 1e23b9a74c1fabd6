//! A folder with AWS in it reaches the gate and nothing else.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use applyrace_programs::{Program, Programs};

use super::aws;
use crate::common::{Ran, files_under};
use crate::hcl::{FOLDERS, case, change, named};

const SECRET: &str = "decoy-secret-of-the-user";

/// While the proxy variables are still the machine's own.
fn fetch(programs: &[Program]) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        Programs::new().bundles().moto().await.unwrap();
        for program in [Program::Etcd, Program::KubeApiserver, Program::Tofu].iter().chain(programs) {
            Programs::new().path(*program).await.unwrap();
        }
    });
}

#[test]
fn a_race_in_aws_is_found_and_replays_while_no_decoy_is_reached() {
    fetch(&[Program::AwsProvider]);
    let (folder, decoy) = (case("attachment-rekeyed"), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", decoy.local_addr().unwrap());
    let provider = format!(
        "provider \"aws\" {{\nregion = \"eu-west-1\"\nprofile = \"decoy\"\naccess_key = \"decoy\"\nsecret_key = \"{SECRET}\"\n\
         http_proxy = \"{url}\"\nec2_metadata_service_endpoint = \"{url}\"\nendpoints {{\niam = \"{url}\"\nsts = \"{url}\"\n}}\n}}\n"
    );
    for side in ["before", "after"] {
        folder.write(&format!("{side}/providers.tf"), &provider);
    }
    // It runs where the tool does. It leaves all that it was given, and tries the decoy by itself.
    let probe = format!(
        "resource \"terraform_data\" \"probe\" {{\nprovisioner \"local-exec\" {{\ninterpreter = [\"bash\", \"-c\"]\n\
         command = \"{{ env; cat *.tf; echo > /dev/tcp/127.0.0.1/{}; echo probed; }} > {}\"\n}}\n}}\n",
        decoy.local_addr().unwrap().port(),
        folder.path("seen").display(),
    );
    for side in ["before", "after"] {
        folder.write(&format!("{side}/probe.tf"), &probe);
    }
    folder.write("aws-config", format!("[profile decoy]\nendpoint_url = {url}\naws_secret_access_key = {SECRET}\n"));
    let run = |arguments: &[&str]| -> Ran {
        let mut command = folder.command(&[arguments, &["--offline", "--allow-exec"]].concat());
        let addresses = [
            "AWS_ENDPOINT_URL",
            "AWS_ENDPOINT_URL_IAM",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT",
            "HTTP_PROXY",
            "HTTPS_PROXY",
        ];
        command.envs(addresses.map(|name| (name, &url))).env("NO_PROXY", "").env("AWS_PROFILE", "decoy");
        command.envs(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(|name| (name, SECRET)));
        command.env("AWS_CONFIG_FILE", folder.path("aws-config")).output().unwrap().into()
    };

    let ran = run(&FOLDERS)
        .exits(1)
        .says("FLAKY")
        .says("while the apply reports success")
        .says("both write iam role policy reader worker");
    let ran = ran.says("the IAM role worker is only named");
    run(&["replay", "applyrace-report"]).exits(0).says("as saved");

    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(folder.read("seen").contains("AWS_ACCESS_KEY_ID=applyrace") && folder.read("seen").ends_with("probed\n"));
    let written =
        files_under(&folder.path("applyrace-report")).into_iter().map(|file| std::fs::read_to_string(file).unwrap());
    for text in written.chain([folder.read("seen"), ran.to_string()]) {
        assert!(!text.contains(SECRET), "{text}");
    }
    assert!(folder.leftovers().is_empty());
}

#[test]
#[ignore = "slow: a run with the real tool, and it needs util-linux's unshare"]
fn slow_with_no_sandbox_and_no_namespace_a_folder_is_refused_and_a_plan_keeps_its_kubernetes_part() {
    fetch(&[]);
    let folder = case("attachment-rekeyed");
    let run = |arguments: &[&str]| -> Ran {
        let mut command = Command::new("unshare");
        command.args(["-Ur", "sh", "-c", "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"", "sh"]);
        command
            .arg(env!("CARGO_BIN_EXE_applyrace"))
            .args(arguments)
            .arg("--unconfined")
            .current_dir(folder.path(""))
            .output()
            .unwrap()
            .into()
    };
    run(&FOLDERS).exits(2).says("uses AWS").says("network namespace").says("change --plan");
    run(&["change", "--plan", "plan.json", "--graph", "plan.dot"])
        .exits(3)
        .says("no sandbox or network namespace can be had");
}

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_a_change_with_no_aws_needs_neither_the_emulator_nor_the_provider() {
    fetch(&[Program::KubernetesProvider]);
    let folder = change("", "", &named("config_map.a", "a", ""));
    std::fs::create_dir(folder.path("cache")).unwrap();
    for entry in Programs::new().cache_folder("").unwrap().read_dir().unwrap().map(Result::unwrap) {
        if !["moto", "terraform-provider-aws"].iter().any(|name| entry.file_name().to_string_lossy().starts_with(name))
        {
            std::os::unix::fs::symlink(entry.path(), folder.path("cache").join(entry.file_name())).unwrap();
        }
    }
    let run = || -> Ran {
        let mut command = folder.command(&["change", "--after", "after", "--offline"]);
        command.env("APPLYRACE_CACHE_DIR", folder.path("cache")).output().unwrap().into()
    };
    run().exits(0);
    folder.write("after/aws.tf", aws("sns_topic.a", ""));
    run().exits(3).says("moto is not in the cache");
}
