//! PATHs that mean something only in a scenario.

use cumulo_model::{KeyPath, Problem, Segment};

use crate::yaml::{Node, Override};

/// The tree with the override applied.
pub(super) fn overridden(mut tree: Node, change: &Override) -> Result<Node, Problem> {
    if let Some((list, name)) = unlisted_dataset(&tree, &change.path) {
        let end = tree.find(&list).and_then(Node::items).map_or(0, <[Node]>::len);
        tree.set(&Override::new(list.item(end).key("name"), change.value.with_text(name)))?;
    }
    let mut change = change.clone();
    if let Some(policy) = unnamed_policy(&tree, &change) {
        change.path.0.insert(2, Segment::Key(policy.to_owned()));
    }
    tree.set(&change)?;
    Ok(tree)
}

/// If `path` leads into a dataset that only a file or a generator names: the list that lacks it, and its name.
fn unlisted_dataset<'a>(tree: &Node, path: &'a KeyPath) -> Option<(KeyPath, &'a str)> {
    let [Segment::Key(section), _, Segment::Key(list), Segment::Key(name), _, ..] = path.0.as_slice() else {
        return None;
    };
    let prefix = |length: usize| KeyPath(path.0[..length].to_vec());
    let unlisted = (section.as_str(), list.as_str()) == ("workflows", "datasets")
        && tree.find(&prefix(2))?.get("tasks").is_none()
        && tree.find(&prefix(4)).is_none()
        && name.parse::<usize>().is_err();
    unlisted.then(|| (prefix(3), name.as_str()))
}

/// For `policies.placement.proposals=5`, the policy that is chosen. A policy's own name never takes a scalar.
fn unnamed_policy<'a>(tree: &'a Node, change: &Override) -> Option<&'a str> {
    let [Segment::Key(section), Segment::Key(kind), Segment::Key(key)] = change.path.0.as_slice() else {
        return None;
    };
    let chosen = tree.get("policies")?.get(kind)?;
    let name = match chosen.entries() {
        Some([(name, _)]) => name.text()?,
        _ => chosen.text()?,
    };
    let is_parameter = change.value.text().is_some() && !name.eq_ignore_ascii_case(key);
    (section == "policies" && is_parameter).then_some(name)
}
