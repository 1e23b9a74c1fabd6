//! Changes that follow a commit whose apply has failed.

use serde_json::json;

use super::{GOOGLE, block};
use crate::common::Folder;
use crate::hcl::{FOLDERS, change};

const REVIEW: [&str; 4] = ["review", "--against", "main", "--no-fix"];

/// A repository with a commit for each text but the last, which is in the working tree.
fn history(texts: &[String]) -> Folder {
    let folder = Folder::new();
    for (position, text) in texts.iter().enumerate() {
        folder.write("app/main.tf", GOOGLE.to_owned() + text);
        if position + 1 < texts.len() {
            folder.commit();
        }
    }
    folder
}

fn bucket(name: &str, location: &str) -> String {
    block(&format!("google_storage_bucket.{name}"), &format!("name = \"{name}\"; location = \"{location}\""))
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_an_object_that_the_cloud_refuses_was_never_there_to_lose() {
    let grant = block(
        "google_storage_bucket_iam_binding.a",
        "bucket = \"cache\"; role = \"roles/viewer\"; members = [\"allUsers\"]",
    );
    let [in_a_zone, mended] = ["europe-west1-b", "europe-west1"].map(|location| bucket("cache", location));
    history(&[String::new(), in_a_zone.clone()]).run(&REVIEW).exits(1).says("cannot be a zone");
    let folder = history(&[String::new(), in_a_zone.clone(), mended.clone()]);
    folder.run(&REVIEW).exits(0).says("the cloud refuses to create google_storage_bucket.cache");

    // With no history, it is not known what the failed apply has left.
    let [before, after] = [&in_a_zone, &mended].map(|bucket| GOOGLE.to_owned() + bucket + &grant);
    let folder = change("", &before, &after);
    folder.run(&FOLDERS).exits(3).says("google_storage_bucket.cache was never created");
    assert_eq!(folder.report().rows()[0]["reason_codes"], json!(["base-not-applied"]));

    // The failed apply has still made the other bucket.
    let folder = history(&[String::new(), in_a_zone + &bucket("logs", "EU"), mended + &bucket("logs", "US")]);
    let ran = folder.run(&REVIEW).exits(1).says("storage bucket logs loses its data");
    assert!(!ran.stdout.contains("storage bucket cache loses"), "{ran}");
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_the_revert_of_a_commit_that_fails_is_not_blamed() {
    let table = |id: &str| block("google_bigquery_table.a", &format!("dataset_id = \"shop\"; table_id = \"{id}\""));
    history(&[String::new(), table("old"), table("new")]).run(&REVIEW).exits(1).says("protected from deletion");
    let folder = history(&[table("old"), table("new"), table("old")]);
    folder.run(&REVIEW).exits(3).says("protected from deletion").says("fails at it too");
    assert_eq!(folder.report().rows()[0]["reason_codes"], json!(["base-not-applied"]));
}
