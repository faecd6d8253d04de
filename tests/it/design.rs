//! Lowering: what design a model stands for.

mod hardware;
mod modes;
mod streams;
mod tasks;

use std::sync::Arc;

use aadl_equiv::design::{Design, Lowering, Stream, TaskId, Thread, Time};
use aadl_equiv::diagnostic::Diagnostic;
use aadl_equiv::instance::{Instance, instantiate};
use aadl_equiv::names::{Library, Namespace};
use aadl_equiv::source::{SourceFile, Sources};
use aadl_equiv::syntax::parse;

/// The classifiers that every test may use.
const PRELUDE: &str = "
    package P public with Chaotic, ARINC653, Processor_Properties;
    data D end D;
    subprogram A features i: in parameter; o: out parameter; d: requires data access D; end A;
    subprogram B features i: in parameter; o: out parameter; e: out event port; end B;
    thread T features
      i: in data port; o: out data port; go: in event port; go2: in event port; done: out event port;
      d: requires data access D;
    end T;
    processor Cpu end Cpu;
    virtual processor Vp end Vp;
    bus Wire end Wire;
    virtual bus Protocol end Protocol;
    abstract Top end Top;";

/// Instantiates a root that has the given sections, after further declarations.
fn instance(declarations: &str, root: &str) -> Instance {
    let text =
        format!("{PRELUDE} {declarations} abstract implementation Top.i {root} end Top.i; end P;");
    let mut sources = Sources::default();
    let library = Library::load(&mut sources);
    let (file, errors) = parse(sources.add(SourceFile::new("test.aadl", text.as_str())), &text);
    assert_eq!(errors, []);
    let files = [Arc::new(file)];
    let names = Namespace::new(&library, &files);
    let built = instantiate(&names, names.root("Top.i").unwrap());
    assert!(!built.diagnostics.iter().any(Diagnostic::is_error), "{:#?}", built.diagnostics);
    built.instance
}

fn lower(declarations: &str, root: &str) -> (Design, Vec<&'static str>) {
    let (design, diagnostics) = Lowering::new(&instance(declarations, root)).design(&[]);
    (design, diagnostics.iter().map(|diagnostic| diagnostic.code.name).collect())
}

/// The design of a model about which there is nothing to say.
#[track_caller]
fn design(declarations: &str, root: &str) -> Design {
    let (design, codes) = lower(declarations, root);
    assert_eq!(codes, [""; 0]);
    design
}

fn path(design: &Design, task: TaskId) -> &str {
    &design.tasks[task].element.path
}

/// Each task as `path=identity`.
fn tasks(design: &Design) -> Vec<String> {
    design.tasks.iter().map(|task| format!("{}={}", task.element.path, task.identity)).collect()
}

/// Each stream as `producer>consumer,consumer`, sorted.
fn streams(design: &Design) -> Vec<String> {
    let mut all: Vec<_> = design.streams.iter().map(|stream| ends(design, stream)).collect();
    all.sort();
    all
}

fn ends(design: &Design, stream: &Stream) -> String {
    let consumers: Vec<_> = stream.consumers.iter().map(|&task| path(design, task)).collect();
    format!("{}>{}", path(design, stream.producer), consumers.join(","))
}

#[track_caller]
fn stream<'a>(design: &'a Design, name: &str) -> &'a Stream {
    design.streams.iter().find(|stream| ends(design, stream) == name).expect(name)
}

#[track_caller]
fn thread<'a>(design: &'a Design, name: &str) -> &'a Thread {
    design.threads.iter().find(|thread| thread.element.path == name).expect(name)
}

fn ms(count: u64) -> Time {
    Time(count * 1_000_000_000)
}

#[track_caller]
fn assert_listed(sentences: &[String], words: &str) {
    assert!(sentences.iter().any(|sentence| sentence.contains(words)), "{sentences:#?}");
}
