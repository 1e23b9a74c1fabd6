//! Resource addresses, such as `module.a["x"].kubernetes_namespace.b[0]`.

/// The address of the block that declares an instance: the same, with no instance keys.
pub fn block(address: &str) -> String {
    let mut block = String::with_capacity(address.len());
    let (mut in_key, mut in_string, mut escaped) = (false, false, false);
    for character in address.chars() {
        match character {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' if in_key => in_string = !in_string,
            _ if in_string => {}
            '[' => in_key = true,
            ']' => in_key = false,
            _ if in_key => {}
            _ => block.push(character),
        }
    }
    block
}

/// The parts of an instance's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance<'a> {
    /// The module instance, such as `module.a["x"]`. It is empty in the root module.
    pub module: &'a str,
    /// The resource's type.
    pub resource_type: &'a str,
    /// The resource's name.
    pub name: &'a str,
    /// The instance's key with its brackets, or nothing.
    pub key: &'a str,
}

impl<'a> Instance<'a> {
    /// Reads the address of a managed resource instance.
    pub fn parse(address: &'a str) -> Self {
        let dots = dots(address);
        let start_of = |from_end: usize| dots.len().checked_sub(from_end).map_or(0, |dot| dots[dot] + 1);
        let (of_type, of_name) = (start_of(2), start_of(1));
        let (name, key) = address[of_name..].split_at(address[of_name..].find('[').unwrap_or(address.len() - of_name));
        let (module, resource_type) =
            (&address[..of_type.saturating_sub(1)], &address[of_type..of_name.saturating_sub(1)]);
        Self { module, resource_type, name, key }
    }
}

/// The positions of the dots that are in no key.
pub(crate) fn dots(address: &str) -> Vec<usize> {
    let (mut dots, mut in_string, mut escaped) = (Vec::new(), false, false);
    for (position, character) in address.char_indices() {
        match character {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            '.' if !in_string => dots.push(position),
            _ => {}
        }
    }
    dots
}

/// The type of a resource or a data source, such as `aws_iam_role`.
pub fn resource_type(address: &str) -> String {
    block(address).rsplit('.').nth(1).unwrap_or_default().to_owned()
}

/// Whether an instance is a resource's, and no data source's or ephemeral resource's.
pub(crate) fn is_managed(address: &str) -> bool {
    // Each module adds two parts to the type and the name, and a mode adds one.
    block(address).split('.').count().is_multiple_of(2)
}

/// The two blocks of one module that these instances are or lie in, which an edge could join. The first has its
/// whole address, and the second is as that module refers to it. `None` if they are instances of one block.
pub fn siblings(first: &str, second: &str) -> Option<(String, String)> {
    let (first, second) = (block(first), block(second));
    let (first, second) = (nested_blocks(&first), nested_blocks(&second));
    let depth = first.iter().zip(&second).position(|(a, b)| a != b)?;
    Some((first[..=depth].join("."), second[depth].clone()))
}

/// `module.a.t.n` is `module.a`, and in it `t.n`.
fn nested_blocks(mut address: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    while let Some((name, rest)) = address.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
        blocks.push(format!("module.{name}"));
        address = rest;
    }
    blocks.push(address.to_owned());
    blocks
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_edge_joins_two_blocks_of_one_module() {
        let pair = |first: &str, second: &str| Some((first.to_owned(), second.to_owned()));
        assert_eq!(super::siblings("t.a[0]", "module.m[1].t.b"), pair("t.a", "module.m"));
        assert_eq!(
            super::siblings("module.m.module.n.t.a", "module.m.data.t.b"),
            pair("module.m.module.n", "data.t.b")
        );
        assert_eq!(super::siblings("t.a[0]", "t.a[1]"), None);
    }

    #[test]
    fn an_instance_is_split_at_the_dots_outside_its_keys() {
        let parts = |address| {
            let super::Instance { module, resource_type, name, key } = super::Instance::parse(address);
            [module, resource_type, name, key]
        };
        assert_eq!(parts(r#"module.a["x.\"y"].t.n["[a.b"]"#), [r#"module.a["x.\"y"]"#, "t", "n", r#"["[a.b"]"#]);
        assert_eq!([parts("t.n"), parts("n")], [["", "t", "n", ""], ["", "", "n", ""]]);
    }

    #[test]
    fn keys_are_dropped_whatever_they_hold() {
        assert_eq!(super::block(r#"module.a["x].\"[y\\"].t.n[0]"#), "module.a.t.n");
    }
}
