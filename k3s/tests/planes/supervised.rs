//! No descendant of a supervised child survives its owner.

use std::io::ErrorKind;

use applyrace_programs::Supervised;
use tokio::process::Command;

use crate::{
    processes::{self, Process},
    support::{Role, Victim, alone, await_death, eventually, until},
};

fn shell(script: &str) -> Supervised {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    Supervised::spawn(command).unwrap()
}

async fn family_with_a_sleeper(ancestor: u32) -> Vec<Process> {
    eventually("the grandchild runs", async || {
        Some(processes::descendants(ancestor)).filter(|family| processes::named(family, "sleep").is_some())
    })
    .await
}

#[tokio::test]
async fn drop_kills_grandchildren() {
    let child = shell("sleep 600 & wait");
    let family = family_with_a_sleeper(child.id().unwrap()).await;
    drop(child);
    until("all are dead", || !family.iter().any(Process::is_alive)).await;
}

#[tokio::test]
async fn sigkill_of_the_owner_kills_children_and_grandchildren() {
    if Role::Victim.is_mine() {
        let _child = shell("trap '' HUP TERM; sleep 600 & wait");
        return await_death().await;
    }
    let mut victim = Victim::spawn(&[]).await;
    let family = family_with_a_sleeper(victim.id()).await;
    victim.kill().await;
    until("all are dead", || !family.iter().any(Process::is_alive)).await;
}

#[tokio::test]
async fn the_exit_status_is_the_childs_own() {
    alone(&[], async {
        assert_eq!(shell("exit 7").child().wait().await.unwrap().code(), Some(7));
        let absent = Supervised::spawn(Command::new("/dev/null/absent")).unwrap_err();
        assert_eq!(absent.kind(), ErrorKind::NotADirectory);
        assert_eq!(processes::mine(), []);
    })
    .await;
}
