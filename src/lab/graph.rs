//! A function's saturated e-graph, for other tools.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::egraph::GraphNode;

/// The indices of each class's nodes.
fn classes(graph: &[GraphNode]) -> BTreeMap<usize, Vec<usize>> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (index, node) in graph.iter().enumerate() {
        classes.entry(node.class).or_default().push(index);
    }
    classes
}

/// For Graphviz. A box is a class, a filled node is chosen, and a solid box holds a root.
pub fn dot(graph: &[GraphNode]) -> String {
    let classes = classes(graph);
    let mut lines = vec![
        "digraph egraph {".to_owned(),
        "  compound=true".to_owned(),
        "  node [shape=box, style=rounded, fontname=monospace, color=gray50]".to_owned(),
    ];
    for (class, members) in &classes {
        let is_root = members.iter().any(|&index| graph[index].root);
        lines.push(format!("  subgraph cluster_{class} {{"));
        lines.push(format!("    style={}", if is_root { "bold" } else { "dotted" }));
        for &index in members {
            let mark = if graph[index].chosen {
                ", style=\"rounded,filled\", fillcolor=gold, color=black"
            } else {
                ""
            };
            lines.push(format!("    n{index} [label=\"{}\"{mark}]", escape(&graph[index].label)));
        }
        lines.push("  }".to_owned());
    }
    for (index, node) in graph.iter().enumerate() {
        for (position, &class) in node.operands.iter().enumerate() {
            // An edge can point at a cluster only from outside, and only by way of one of its nodes.
            let head = if class == node.class { String::new() } else { format!(", lhead=cluster_{class}") };
            let label =
                if node.operands.len() > 1 { format!(", taillabel={position}") } else { String::new() };
            let colour = if node.chosen { "black" } else { "gray70" };
            lines.push(format!(
                "  n{index} -> n{} [color={colour}, fontsize=9{head}{label}]",
                classes[&class][0]
            ));
        }
    }
    lines.join("\n") + "\n}\n"
}

/// Within quotes, Graphviz reads backslash escapes and HTML entities.
fn escape(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// In the format of extraction-gym, where an operand is any node of its class.
pub fn gym_json(graph: &[GraphNode]) -> Value {
    let classes = classes(graph);
    let nodes = graph.iter().enumerate().map(|(index, node)| {
        let children: Vec<_> = node.operands.iter().map(|class| format!("n{}", classes[class][0])).collect();
        let eclass = format!("c{}", node.class);
        (
            format!("n{index}"),
            json!({ "op": node.label, "children": children, "eclass": eclass, "cost": node.cost }),
        )
    });
    let roots = classes.iter().filter(|(_, members)| members.iter().any(|&index| graph[index].root));
    let roots: Vec<_> = roots.map(|(class, _)| format!("c{class}")).collect();
    json!({ "nodes": nodes.collect::<Map<_, _>>(), "root_eclasses": roots })
}
