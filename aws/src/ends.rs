//! Tells whether the account has ended as it did in an earlier trial, so that the plan which was made then can serve
//! again. A plan sees nothing but the answers to its reads, so two ends are alike if those reads get the same answers.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use applyrace_engine::api::Call;
use applyrace_engine::search::digest;
use bytes::Bytes;
use indexmap::IndexMap;
use regex::Regex;

use crate::action::AwsAction;
use crate::errors::Refused;
use crate::identifiers::steady;

/// What differs between any two answers: the id of the request, and times as ISO 8601 or in seconds.
static NOISE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let request = r"(?i:request_?id)[^0-9a-zA-Z]{1,4}[0-9a-zA-Z-]+";
    Regex::new(&format!(r"{request}|20\d\d-\d\d-\d\d[T ][\d:.]+|\b[12]\d{{9}}\.\d+\b")).ok()
});

/// Headers of AWS's own that belong to one exchange, and say nothing of an object.
const PASSING_HEADERS: [&str; 7] = [
    "content-length",
    "x-amz-content-sha256",
    "x-amz-crc32",
    "x-amz-date",
    "x-amz-id-2",
    "x-amz-request-id",
    "x-amz-security-token",
];

/// Each end that is compared costs at least one read.
const MOST_COMPARED: usize = 8;

/// A read, with a digest of its answer.
pub(crate) type KnownRead = (Call, u64);

/// Digests of the writes that the account has accepted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Writes {
    in_order: u64,
    in_any_order: u64,
    /// Answers are compared without their times, so the writes that give a time have to come in the same order.
    times_in_order: u64,
}

impl Writes {
    pub(crate) fn add(&mut self, action: &AwsAction, request: &http::Request<Bytes>) {
        // The content of an object in a bucket is not among the call's arguments.
        let is_of_an_object = action.service == "s3" && action.get("Key").is_some();
        let content = if is_of_an_object { Some(request.body()) } else { None };
        let write = digest(&(action.digest(), lasting_headers(request.headers()), content));
        (self.in_order, self.in_any_order) = (digest(&(self.in_order, write)), self.in_any_order.wrapping_add(write));
        if NOISE.as_ref().is_some_and(|noise| action.parameters.iter().any(|it| noise.is_match(&it.value))) {
            self.times_in_order = digest(&(self.times_in_order, write));
        }
    }

    fn whatever_their_order(self) -> u64 {
        digest(&(self.in_any_order, self.times_in_order))
    }
}

/// The headers in which S3 takes and gives what it knows of an object.
fn lasting_headers(headers: &http::HeaderMap) -> BTreeSet<(&str, &[u8])> {
    let is_lasting = |name: &str| {
        ["cache-", "content-", "etag", "expires", "x-amz-"].iter().any(|start| name.starts_with(start))
            && !PASSING_HEADERS.contains(&name)
    };
    headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).filter(|(name, _)| is_lasting(name)).collect()
}

struct End {
    /// The writes that led to it, in any order. `None` if some of a plan's reads may be missing from `reads`.
    writes: Option<u64>,
    /// The reads that have been made of it, by their digests.
    reads: IndexMap<u64, KnownRead>,
}

/// The ends that trials have had. Each is known by its position.
#[derive(Default)]
pub(crate) struct Ends {
    all: Vec<End>,
    by_order: HashMap<u64, usize>,
    /// The end that the account is at, until the next write or restore.
    current: Option<usize>,
}

/// Equal for two answers that a provider reads alike.
pub(crate) fn answer_digest(answer: &Result<http::Response<Bytes>, Refused>) -> u64 {
    let text = match answer {
        Ok(response) => format!("{} {}", response.status(), String::from_utf8_lossy(response.body())),
        Err(refused) => format!("{refused:?}"),
    };
    let text = NOISE.as_ref().map_or(text.as_str().into(), |noise| noise.replace_all(&text, ""));
    digest(&(steady(&text), answer.as_ref().ok().map(|response| lasting_headers(response.headers()))))
}

impl Ends {
    /// The latest ends that the same writes have led to, each with the reads that have to be answered alike. The same
    /// order needs none, which matters where a provider makes up another name in each trial.
    pub(crate) fn after(&self, writes: Writes) -> Vec<(usize, Vec<KnownRead>)> {
        if let Some(&position) = self.by_order.get(&writes.in_order) {
            return vec![(position, Vec::new())];
        }
        let wanted = Some(writes.whatever_their_order());
        let alike = self.all.iter().enumerate().rev().filter(|(_, end)| end.writes == wanted);
        alike.take(MOST_COMPARED).map(|(position, end)| (position, end.reads.values().cloned().collect())).collect()
    }

    /// Says that the account is at a `known` end, or with none, at a new one. Returns its position.
    pub(crate) fn arrive(&mut self, known: Option<usize>, writes: Writes) -> usize {
        if known.is_none() {
            self.all.push(End { writes: Some(writes.whatever_their_order()), reads: IndexMap::new() });
        }
        let position = known.unwrap_or(self.all.len() - 1);
        self.by_order.insert(writes.in_order, position);
        *self.current.insert(position)
    }

    pub(crate) fn leave(&mut self) {
        self.current = None;
    }

    /// A plan may make a call that counts as a write, such as `kms Decrypt`. Its later reads are then not taken in, so
    /// the end can no longer be compared with that of another order.
    pub(crate) fn note_write(&mut self) {
        if let Some(end) = self.current.take().and_then(|position| self.all.get_mut(position)) {
            end.writes = None;
        }
    }

    /// Takes in a read. A plan from another state may make further ones of a known end, and those count from then on.
    pub(crate) fn note_read(&mut self, key: u64, call: &Call, answer: &Result<http::Response<Bytes>, Refused>) {
        if let Some(end) = self.current.and_then(|position| self.all.get_mut(position)) {
            end.reads.entry(key).or_insert_with(|| (call.clone(), answer_digest(answer)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_differ_by_their_content_and_not_by_their_time_or_request() {
        let of = |body: &str| answer_digest(&Ok(http::Response::new(Bytes::from(body.to_owned()))));
        let xml = |name: &str, day: u8, request: &str| {
            of(&format!(
                "<Name>{name}</Name><Made>2026-01-0{day}T10:00:0{day}.5Z</Made><RequestId>{request}</RequestId>"
            ))
        };
        assert_eq!(xml("a", 1, "7a62-c49f"), xml("a", 2, "1b00-ffff"));
        assert_ne!(xml("a", 1, "7a62-c49f"), xml("b", 1, "7a62-c49f"));
        assert_eq!(of(r#"{"Made": 1767261600.25, "Size": 5}"#), of(r#"{"Made": 1767261609.5, "Size": 5}"#));
        assert_ne!(of(r#"{"Size": 1767261600}"#), of(r#"{"Size": 1767261609}"#));
    }

    #[test]
    fn answers_differ_by_what_their_headers_say_of_an_object() {
        let of = |name: &str, value: &str| {
            answer_digest(&Ok(http::Response::builder().header(name, value).body(Bytes::new()).unwrap()))
        };
        for name in ["content-type", "etag", "x-amz-meta-team"] {
            assert_ne!(of(name, "a"), of(name, "b"), "{name}");
        }
        for name in ["date", "last-modified", "x-amzn-requestid", "x-amz-request-id"] {
            assert_eq!(of(name, "a"), of(name, "b"), "{name}");
        }
    }

    #[test]
    fn an_end_whose_plan_has_written_serves_only_its_own_order() {
        let order = |in_order| Writes { in_order, ..Writes::default() };
        let mut ends = Ends::default();
        ends.arrive(None, order(1));
        assert_eq!(ends.after(order(2)).len(), 1);
        ends.note_write();
        assert_eq!((ends.after(order(1)).len(), ends.after(order(2)).len()), (1, 0));
    }
}
