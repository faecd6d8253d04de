//! Files and packages.

use super::classifier::{classifier, list};
use super::feature::group_words;
use super::member::annex;
use super::prelude::*;
use super::property::association;
use super::property_set::property_set;
use super::recovery::{recovering, report_missing, report_once};
use super::reference::{category, classifier_name, package_name};

pub fn file(input: &mut Input) -> Parsed<File> {
    let mut file = File::default();
    let mut outside = Section::default();
    loop {
        match input.ahead(0) {
            T::EndOfFile => break,
            T::Package => file.packages.push(package(input)?),
            T::Property => {
                file.property_sets.extend(input.parse(recovering(custom(property_set)))?)
            }
            _ => {
                let at = input.position();
                if input.state().starts_classifier(at) {
                    input.only_in(Dialect::V1, "a classifier outside a package");
                }
                declaration(input, &mut outside, "`package`, `property set` or a classifier")?;
            }
        }
    }
    if !(outside.classifiers.is_empty() && outside.annexes.is_empty()) {
        let span = input.span_after(0);
        outside.keyword = Span { end: span.start, ..span };
        file.packages.push(Package { sections: vec![outside], span, ..Package::default() });
    }
    Ok(file)
}

fn package(input: &mut Input) -> Parsed<Package> {
    let start = input.position();
    input.skip();
    let name = unit_name(input);
    input.state().package = name.name.clone();
    let mut package = Package::default();
    if !matches!(input.ahead(0), T::Public | T::Private) {
        if !name.is("") {
            let message =
                format_args!("package `{name}` starts with neither `public` nor `private`");
            input.state().tolerate(name.span, message, "write `public` after its name");
        }
        let keyword = Span { start: name.span.end, ..name.span };
        package.sections.push(Section { keyword, ..Section::default() });
    }
    loop {
        let at = input.position();
        let state = input.state();
        match (state.kind(at), package.sections.last_mut()) {
            (kind @ (T::Public | T::Private), _) => {
                let (private, keyword) = (kind == T::Private, state.span(at));
                package.sections.push(Section { private, keyword, ..Section::default() });
                input.skip();
            }
            (T::Properties, _) => {
                list(input, 1, Scope::Association, association, &mut package.properties)?;
                if input.ahead(0) == T::Private {
                    input.only_in(Dialect::V1, "a private part after package properties");
                }
            }
            (T::End, _) if state.names_package(at) || state.is_last_end(at) => break,
            (_, Some(section)) if !state.starts_package_or_set(at) => {
                declaration(input, section, "a classifier such as `thread T`, `with` or `end`")?;
            }
            _ => break,
        }
    }
    input.state().package = Name::default();
    closing(input, &name, None);
    Ok(Package { name: Some(name), span: input.span_after(start), ..package })
}

/// The name of a package or a property set. If it is broken it is reported and left empty, since
/// the declarations below are still worth reading.
pub fn unit_name(input: &mut Input) -> Ident {
    let start = input.position();
    let state = input.state();
    let is_next_line =
        state.starts_line(start) && (state.is_label(start) || state.kind(start) == T::With);
    if !is_next_line && let Ok(Some(name)) = input.parse(custom(package_name).or_not()) {
        return name;
    }
    while input.ahead(0).can_name() && input.ahead(1) == T::DoubleColon {
        input.advance(2);
    }
    input.state().failure = None;
    report_missing(input, Expected::Name);
    Ident { name: Name::default(), span: input.span_after(start - 1) }
}

/// Adds the next declaration to `section`, or reports that `wanted` is missing.
fn declaration(input: &mut Input, section: &mut Section, wanted: &'static str) -> Parsed<()> {
    let at = input.position();
    let state = input.state();
    match (state.kind(at), state.kind(at + 1)) {
        (T::Renames, _) | (_, T::Renames) => {
            section.renames.extend(input.parse(recovering(custom(renames)))?);
        }
        (T::With, _) => section.withs.extend(input.parse(recovering(custom(with)))?),
        (T::Annex, _) => section.annexes.extend(input.parse(recovering(custom(annex)))?),
        _ if state.category(at).is_some() || state.starts_group_type(at) => {
            if state.is_skimming {
                section.classifiers.clear();
            }
            section.classifiers.extend(input.parse(recovering(custom(classifier)))?);
        }
        _ => {
            // A section or a member here was meant for the classifier above, which ended too soon.
            if let Some(last) = section.classifiers.last_mut() {
                last.damaged |=
                    state.heading(at).is_some() || state.is_label(at) || state.is_association(at);
            }
            input.parse(recovering(otherwise::<()>(wanted)))?;
        }
    }
    Ok(())
}

pub fn with(input: &mut Input) -> Parsed<With> {
    input.only_in(Dialect::V2, "`with`");
    input.parse(
        separated(custom(package_name), T::Comma)
            .delimited_by(token(T::With), custom(terminator))
            .map_with(|names, extra| With { names, span: span(extra) }),
    )
}

fn renames(input: &mut Input) -> Parsed<Renames> {
    input.only_in(Dialect::V2, "`renames`");
    let alias = when(|input| input.ahead(1) == T::Renames).ignore_then(custom(defining_name));
    let all = token(T::DoubleColon).or(otherwise("`::all`")).then(expect(T::All));
    let kind = custom(category).map(Some).or(custom(group_words).to(None));
    let target = choice((
        token(T::Package)
            .ignore_then(custom(package_name))
            .then(flag(T::DoubleColon).then(flag(T::All)))
            .map(|(name, (_, all))| if all { Renamed::All(name) } else { Renamed::Package(name) }),
        kind.then(custom(classifier_name)).map(|(kind, name)| Renamed::Classifier(kind, name)),
        custom(package_name).then_ignore(all).map(Renamed::All),
    ));
    input.parse(
        alias
            .or_not()
            .then(target.delimited_by(expect(T::Renames), custom(terminator)))
            .map_with(|(alias, target), extra| Renames { alias, target, span: span(extra) }),
    )
}

/// The `end name;` of a package, a property set or a classifier. Yields its span.
pub fn closing(input: &mut Input, name: &Ident, implementation: Option<&Ident>) -> Span {
    let start = input.position();
    let full_name = || implementation.map_or(name.to_string(), |second| format!("{name}.{second}"));
    let state = input.state();
    let spells = |at, name: &Ident| name.is(state.text(state.span(at)));
    let length = if implementation.is_some() { 4 } else { 2 };
    if state.kind(start) == T::End
        && spells(start + 1, name)
        && implementation
            .is_none_or(|second| state.kind(start + 2) == T::Dot && spells(start + 3, second))
        && state.kind(start + length) == T::Semicolon
    {
        input.advance(length + 1);
    } else if state.kind(start) != T::End || state.ends_package(start) {
        let ending = if state.kind(start) == T::EndOfFile { ", but the file ends" } else { "" };
        let message = format!("expected `end {};`{ending}", full_name());
        let error =
            syntax_error(state.span(start - 1), message).with_related(name.span, "it starts here");
        report_once(state, start, error);
    } else {
        let semicolon = custom(|input: &mut Input| {
            let at = input.position();
            if input.state().starts_line(at) && input.ahead(0) != T::Semicolon {
                report_missing(input, Expected::Token(T::Semicolon));
                return Ok(());
            }
            input.parse(expect(T::Semicolon))
        });
        let written = custom(classifier_name).delimited_by(token(T::End), semicolon);
        if let Ok(Some(written)) = input.parse(recovering(written))
            && !name.is("")
            && !written.to_string().eq_ignore_ascii_case(&full_name())
        {
            let name = full_name();
            let message = format_args!("`end {written}` closes `{name}`");
            input.state().tolerate(written.span, message, &format!("write `end {name};`"));
        }
    }
    input.span_after(start)
}
