//! Rewriting a module and its result alike, so that what the interpreter does not model turns into
//! something that it does. This works on text, and so shares no mistake with the reader.

use std::borrow::Cow;

use super::reduce::rename;

/// A module that has this variable treats null as an address like any other.
const AT_NULL: &str = "@at.null";

/// Both texts, or `None` if they can be judged as they are.
pub fn substitute(before: &str, after: &str) -> Option<[String; 2]> {
    let moves_null = before.contains(AT_NULL) && !hides_null(before) && !hides_null(after);
    let rewrite = |text: &str| {
        let text =
            if moves_null { Cow::Owned(rename(text, " null", &format!(" {AT_NULL}"))) } else { text.into() };
        spoil_uncaptured(&merge_equal_nodes(&text))
    };
    let rewritten = rewrite(before);
    (rewritten != before).then(|| [rewritten, rewrite(after)])
}

/// Whether the code may depend on null being zero, or may spell it in another way.
fn hides_null(text: &str) -> bool {
    let is_suspect = |line: &str| {
        line.contains("inttoptr")
            || line.contains("ptrtoint")
            || line.contains("ptr") && line.contains("zeroinitializer")
    };
    text.lines().any(|line| line.starts_with(' ') && is_suspect(line))
}

/// LLVM knows a metadata node by its content, and the interpreter by its number.
fn merge_equal_nodes(text: &str) -> String {
    let mut text = text.to_owned();
    loop {
        let nodes: Vec<(&str, &str)> = text
            .lines()
            .filter(|line| line.starts_with('!'))
            .filter_map(|line| line.split_once(" = !{"))
            .collect();
        let repeated = nodes.iter().enumerate().find_map(|(at, &(name, content))| {
            let (first, _) = nodes[..at].iter().find(|&&(_, earlier)| earlier == content)?;
            let is_numbered = [name, first].iter().all(|name| name[1..].parse::<u32>().is_ok());
            is_numbered.then_some((name, content, *first))
        });
        let Some((name, content, first)) = repeated else { return text };
        text = rename(&text.replace(&format!("{name} = !{{{content}\n"), ""), name, first);
    }
}

/// A store with `!captures` stores poison. The generator overwrites each before anything can read it.
fn spoil_uncaptured(text: &str) -> String {
    let spoil =
        |line: &str| match line.strip_prefix("  store ptr ").and_then(|rest| rest.split_once(", ptr ")) {
            Some((_, place)) if place.contains("!captures") => format!("  store ptr poison, ptr {place}"),
            _ => line.to_owned(),
        };
    text.split_inclusive('\n').map(spoil).collect()
}
