//! The DOT that `graph -plan=FILE` prints: one node or one edge a line.

use indexmap::IndexSet;

use crate::input::Problem;

#[derive(Default)]
pub(super) struct Dot {
    /// Without the `[root] ` that each starts with.
    pub(super) names: IndexSet<String>,
    /// The first waits for the second.
    pub(super) edges: Vec<(usize, usize)>,
}

impl Dot {
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        match lines.next().map(|(_, line)| line.split_whitespace().collect::<Vec<_>>()).as_deref() {
            Some(["digraph", "{"]) => {}
            Some(["digraph", "G", "{"]) => return Err(Problem::SimplifiedGraph),
            _ => return Err(Problem::NotGraph),
        }
        let mut dot = Self::default();
        let mut depth = 1_usize;
        for (number, line) in lines {
            match line {
                _ if depth == 0 => return Err(Problem::GraphLine(number)),
                "}" => depth -= 1,
                _ if line.starts_with('"') => dot.statement(line).ok_or(Problem::GraphLine(number))?,
                _ if line.starts_with("subgraph ") && line.ends_with('{') => depth += 1,
                _ if line.contains(" = ") && !line.contains("->") => {}
                _ => return Err(Problem::GraphLine(number)),
            }
        }
        if depth == 0 { Ok(dot) } else { Err(Problem::GraphCutOff) }
    }

    fn statement(&mut self, line: &str) -> Option<()> {
        let (from, mut rest) = self.node(line)?;
        if let Some(edge) = rest.strip_prefix("->") {
            let (to, after) = self.node(edge.trim_start())?;
            self.edges.push((from, to));
            rest = after;
        }
        (rest.is_empty() || rest.starts_with('[')).then_some(())
    }

    /// Takes a quoted name off the front.
    fn node<'a>(&mut self, text: &'a str) -> Option<(usize, &'a str)> {
        let mut rest = text.strip_prefix("\"[root] ")?;
        let mut name = String::new();
        loop {
            let (plain, marked) = rest.split_at(rest.bytes().position(|byte| matches!(byte, b'"' | b'\\'))?);
            name.push_str(plain);
            let mut characters = marked.chars();
            if characters.next()? == '"' {
                return Some((self.names.insert_full(name).0, characters.as_str().trim_start()));
            }
            // The escapes are Go's. An address has already spelled out whatever is not printable.
            name.push(characters.next()?);
            rest = characters.as_str();
        }
    }
}
