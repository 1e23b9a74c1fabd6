//! Tells whether the account has ended as it did in an earlier trial, so that the plan which was made then can serve
//! again. A plan sees nothing but the answers to its reads, so two ends are alike if those reads get the same answers.

use std::sync::LazyLock;

use applyrace_engine::api::Call;
use applyrace_engine::search::digest;
use bytes::Bytes;
use indexmap::IndexMap;
use regex::Regex;

use crate::errors::Refused;
use crate::identifiers::steady;

/// What differs between any two answers: the id of the request, and times as ISO 8601 or in seconds.
static NOISE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let request = r"(?i:request_?id)[^0-9a-zA-Z]{1,4}[0-9a-zA-Z-]+";
    Regex::new(&format!(r"{request}|20\d\d-\d\d-\d\d[T ][\d:.]+|\b[12]\d{{9}}\.\d+\b")).ok()
});

/// Each end that is compared costs at least one read.
const MOST_COMPARED: usize = 8;

/// A read, with a digest of its answer.
pub(crate) type KnownRead = (Call, u64);

struct End {
    /// A digest of the writes that led to it, which leaves out their order.
    writes: u64,
    /// The reads that have been made of it, by their digests.
    reads: IndexMap<u64, KnownRead>,
}

/// The ends that trials have had. Each is known by its position.
#[derive(Default)]
pub(crate) struct Ends {
    all: Vec<End>,
    /// The end that the account is at, until the next write or restore.
    current: Option<usize>,
}

/// Equal for two answers that a provider reads alike.
pub(crate) fn answer_digest(answer: &Result<http::Response<Bytes>, Refused>) -> u64 {
    let text = match answer {
        Ok(response) => format!("{} {}", response.status(), String::from_utf8_lossy(response.body())),
        Err(refused) => format!("{refused:?}"),
    };
    digest(&steady(&NOISE.as_ref().map_or(text.as_str().into(), |noise| noise.replace_all(&text, ""))))
}

impl Ends {
    /// The latest ends that the same writes have led to, each with its reads.
    pub(crate) fn after(&self, writes: u64) -> Vec<(usize, Vec<KnownRead>)> {
        let alike = self.all.iter().enumerate().rev().filter(|(_, end)| end.writes == writes).take(MOST_COMPARED);
        alike.map(|(position, end)| (position, end.reads.values().cloned().collect())).collect()
    }

    /// Says that the account is at a `known` end, or with none, at a new one. Returns its position.
    pub(crate) fn arrive(&mut self, known: Option<usize>, writes: u64) -> usize {
        if known.is_none() {
            self.all.push(End { writes, reads: IndexMap::new() });
        }
        *self.current.insert(known.unwrap_or(self.all.len() - 1))
    }

    pub(crate) fn leave(&mut self) {
        self.current = None;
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
}
