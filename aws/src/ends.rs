//! Tells whether the account has ended as it did in an earlier trial, so that the plan which was made then can serve
//! again. A plan sees nothing but the answers to its reads, so two ends are alike if those reads get the same answers.

use std::collections::HashMap;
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

/// Digests of the writes that the account has accepted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Writes {
    in_order: u64,
    in_any_order: u64,
}

impl Writes {
    pub(crate) fn add(&mut self, write: u64) {
        (self.in_order, self.in_any_order) = (digest(&(self.in_order, write)), self.in_any_order.wrapping_add(write));
    }
}

struct End {
    /// The writes that led to it, in any order.
    writes: u64,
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
    digest(&steady(&NOISE.as_ref().map_or(text.as_str().into(), |noise| noise.replace_all(&text, ""))))
}

impl Ends {
    /// The latest ends that the same writes have led to, each with the reads that have to be answered alike. The same
    /// order needs none, which matters where a provider makes up another name in each trial.
    pub(crate) fn after(&self, writes: Writes) -> Vec<(usize, Vec<KnownRead>)> {
        if let Some(&position) = self.by_order.get(&writes.in_order) {
            return vec![(position, Vec::new())];
        }
        let alike = self.all.iter().enumerate().rev().filter(|(_, end)| end.writes == writes.in_any_order);
        alike.take(MOST_COMPARED).map(|(position, end)| (position, end.reads.values().cloned().collect())).collect()
    }

    /// Says that the account is at a `known` end, or with none, at a new one. Returns its position.
    pub(crate) fn arrive(&mut self, known: Option<usize>, writes: Writes) -> usize {
        if known.is_none() {
            self.all.push(End { writes: writes.in_any_order, reads: IndexMap::new() });
        }
        let position = known.unwrap_or(self.all.len() - 1);
        self.by_order.insert(writes.in_order, position);
        *self.current.insert(position)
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
