//! Connections that AADL forbids, and that are analysed all the same.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::channels::Channel;
use crate::design::codes;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{FeatureKind, PortKind};

impl Builder<'_> {
    /// A data port may have one writer in each mode.
    pub fn warn_of_rival_writers(&mut self, channels: &[Channel]) {
        let features = &self.instance.features;
        let is_data_port =
            |it: &&Channel| features[it.destination].kind == FeatureKind::Port(PortKind::Data);
        let mut first_writers = FxHashMap::default();
        let mut warned = FxHashSet::default();
        for channel in channels.iter().filter(is_data_port) {
            let first: &Channel = first_writers.entry(channel.destination).or_insert(channel);
            // The elements of an array share one warning.
            if first.source == channel.source || !warned.insert(features[channel.destination].span)
            {
                continue;
            }
            let [port, one, other] = [channel.destination, first.source, channel.source]
                .map(|it| self.instance.path(it));
            let message =
                format!("the data port `{port}` is written by both `{one}` and `{other}`");
            let warning = Diagnostic::warning(codes::SEVERAL_WRITERS, self.span_of(channel), message)
                .with_related(self.span_of(first), "the other writer")
                .with_help("each is analysed as if the other could not overwrite its value; give each a port or a mode of its own");
            self.diagnostics.push(warning);
        }
    }

    pub fn warn_of_backward_parameter(&mut self, channel: &Channel) {
        let [from, to] = [channel.source, channel.destination]
            .map(|it| self.instance.path(self.instance.features[it].owner));
        let message = format!("`{to}` takes a parameter from `{from}`, which is called after it");
        let warning = Diagnostic::warning(codes::BACKWARD_PARAMETER, self.span_of(channel), message)
            .with_help("it is taken to get the value of the dispatch before; swap the calls, or keep the value in a data component");
        self.diagnostics.push(warning);
    }

    fn span_of(&self, channel: &Channel) -> Span {
        self.instance.span(self.highest_link(channel.connections[0]))
    }
}
