//! Resource addresses, such as `module.a["x"].kubernetes_namespace.b[0]`.

/// The address of the block that declares an instance: the same, with no instance keys.
pub(crate) fn block(address: &str) -> String {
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

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_dropped_whatever_they_hold() {
        assert_eq!(super::block(r#"module.a["x].\"[y\\"].t.n[0]"#), "module.a.t.n");
    }
}
