//! Names and instances: what a root unfolds to, and what is refused.

mod calls;
mod connections;
mod flows;
mod names;
mod properties;

use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::instance::{Element, Instance};
use aadl_equiv::project::Project;
use aadl_equiv::source::SourceFile;
use itertools::Itertools;

/// The classifiers that every test may use.
const PRELUDE: &str = "
    package P public with Chaotic;
    data D end D;
    subprogram A features i: in parameter; o: out parameter; d: requires data access D; end A;
    subprogram B end B;
    thread T features i: in data port; o: out data port; io: in out data port;
      flows start: flow source o; pass: flow path i -> o; finish: flow sink i;
    end T;
    process Box features i: in data port; o: out data port; flows pass: flow path i -> o; end Box;
    processor Cpu end Cpu;
    abstract Top end Top;";

fn project(texts: &[&str]) -> Project {
    let file = |(number, &text)| SourceFile::new(format!("{number}.aadl"), text);
    Project::new(texts.iter().enumerate().map(file).collect())
}

/// A project whose root `Top.i` has the given sections, after further declarations.
fn model(declarations: &str, root: &str) -> Project {
    let root = format!("abstract implementation Top.i {root} end Top.i;");
    project(&[&format!("{PRELUDE} {declarations} {root} end P;")])
}

/// The instance of a model about which there is nothing to say.
fn instance(declarations: &str, root: &str) -> Instance {
    let (instance, diagnostics) = model(declarations, root).instance("Top.i");
    assert_eq!(diagnostics, []);
    instance.unwrap()
}

/// What instantiating a model has to say.
fn complaints(declarations: &str, root: &str) -> Vec<String> {
    let project = model(declarations, root);
    lines(&project, &project.instance("Top.i").1)
}

/// Each diagnostic as `severity code at text`.
fn lines(project: &Project, diagnostics: &[Diagnostic]) -> Vec<String> {
    let line = |it: &Diagnostic| {
        let text = it.span.map_or("no place", |span| project.sources().text(span));
        format!("{:?} {} at {text}", it.severity, it.code.name)
    };
    diagnostics.iter().map(line).collect()
}

fn element(instance: &Instance, path: &str) -> Element {
    let components = instance.components.indices().map(Element::from);
    let features = instance.features.indices().map(Element::from);
    let links = instance.links.indices().map(Element::from);
    let modes = instance.modes.indices().map(Element::from);
    let mut all = components.chain(features).chain(links).chain(modes);
    all.find(|&it| instance.path(it) == path).unwrap_or_else(|| panic!("there is no `{path}`"))
}

/// Each connection as `source > destination`, in brackets if it is incomplete.
fn connections(instance: &Instance) -> Vec<String> {
    let lines = instance.connections.iter().map(|it| {
        let line = format!("{} > {}", instance.path(it.source), instance.path(it.destination));
        if it.complete { line } else { format!("({line})") }
    });
    lines.sorted().collect()
}
