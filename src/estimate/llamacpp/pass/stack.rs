//! The whole model: embeddings, every layer in turn, and the head.
//!
//! Mirrors `llama_model::build_graph` in `src/llama-model.cpp`. Prediction layers mirror an architecture's second
//! graph, such as `llama_model_qwen35::graph_mtp` in `src/models/qwen35.cpp`.

use super::Pass;
use super::layer::Step;
use super::weights::Weight;
use crate::estimate::llamacpp::run::Pooling;
use crate::estimate::replay::Temp;
use crate::model::{Param, Role};
use crate::units::product;

impl Pass<'_> {
    pub fn main_stack(&self) {
        let network = self.context.network;
        let hidden = if network.shared.has(Role::AltUpExpand) {
            self.alt_up_stack()
        } else if network.streams > 1 {
            self.stream_stack()
        } else {
            self.plain_stack()
        };
        self.head(self.keep(self.normalize(network.shared[Role::OutputNorm], hidden)));
    }

    /// Drafts a token from the model's last hidden state and the token that followed it.
    pub fn prediction_stack(&self) {
        let (network, tokens) = (self.context.network, self.batch.tokens);
        let index = network.main_layers().len();
        self.current.set(Some(index));
        let parts = &network.layers[index].parts;
        let own_or_shared = |own, shared| if parts.has(own) { parts[own] } else { network.shared[shared] };
        let embedded =
            self.look_up(own_or_shared(Role::PredictionEmbedding, Role::TokenEmbedding), self.input(tokens, 4));
        let embedded = self.normalize(parts[Role::PredictionTokenNorm], embedded);
        let previous =
            self.normalize(parts[Role::PredictionHiddenNorm], self.input(product([network.width, tokens]), 4));
        let joined = self.project(parts[Role::PredictionJoin], self.fresh(2 * previous.len, &[embedded, previous]));
        let hidden = self.layer(Step { index, is_last: false }, self.rows(joined, previous.len));
        let hidden = self
            .outputs_of(self.keep(self.normalize(own_or_shared(Role::PredictionOutputNorm, Role::OutputNorm), hidden)));
        self.keep(if parts.has(Role::PredictionOutput) {
            self.project(parts[Role::PredictionOutput], hidden)
        } else {
            self.logits(hidden)
        });
    }

    /// The main layers in turn, each of which is the current one until the next is taken.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let count = self.context.network.main_layers().len();
        // Drafting reads the last hidden state of every token, so nothing can be dropped early.
        let drops_tokens = !self.context.run.loads_prediction_layers;
        let is_taken = |&index: &usize| self.context.sample.and_then(|sample| sample.get(index)) != Some(&false);
        (0..=count).filter(is_taken).map_while(move |index| {
            self.current.set((index < count).then_some(index));
            self.current.get().map(|_| Step { index, is_last: drops_tokens && index + 1 == count })
        })
    }

    fn plain_stack(&self) -> Temp {
        let (network, run) = (self.context.network, self.context.run);
        let table_rows = self.per_layer_rows();
        let embedded = self.embed();
        let mut hidden = embedded;
        let per_layer = table_rows.map(|rows| self.per_layer_inputs(self.reshaped(self.update(&[rows])), hidden));
        // Layers without a cache of their own matter only to the outputs, which the runtime exploits for one slot.
        let may_prune =
            run.slots == 1 && run.embeddings.is_none() && per_layer.is_some() && !run.loads_prediction_layers;
        let mut is_pruned = false;
        for step in self.steps() {
            if step.index > 0 && network.normalized_loop.is_some_and(|count| step.index.is_multiple_of(count)) {
                hidden = self.normalize(network.shared[Role::OutputNorm], hidden);
            }
            let attention = network.layers[step.index].attention.as_ref();
            if may_prune && !is_pruned && attention.is_some_and(|it| it.shares_cache_of.is_some()) {
                (hidden, is_pruned) = (self.outputs_of(hidden), true);
                self.prune_masks();
            }
            hidden = self.layer(Step { is_last: step.is_last && !is_pruned, ..step }, hidden);
            let parts = &network.layers[step.index].parts;
            if let Some(per_layer) = per_layer {
                hidden = self.add([hidden, self.per_layer_update(parts, hidden, per_layer)]);
            }
            hidden = self.apply(parts[Role::LayerScale].weight, hidden);
            // The first layers each add their own features of an image.
            if (step.index as u64 + 1) < network.input_width / network.width {
                hidden = self.add([hidden, self.reshaped(embedded)]);
            }
        }
        hidden
    }

    fn head(&self, hidden: Temp) {
        let (network, run) = (self.context.network, self.context.run);
        let pooled_len = product([network.width, run.slots]);
        let hidden = if run.loads_prediction_layers && network.streams == 1 {
            self.keep(self.outputs_of(hidden))
        } else {
            hidden
        };
        self.keep(match run.embeddings {
            None | Some(Pooling::None) => self.logits(hidden),
            Some(Pooling::Mean) => self
                .fresh(pooled_len, &[self.copied(self.reshaped(hidden)), self.input(self.batch.tokens * run.slots, 4)]),
            Some(Pooling::OneToken) => self.fresh(pooled_len, &[hidden, self.input(run.slots, 4)]),
        });
    }

    fn logits(&self, hidden: Temp) -> Temp {
        let head = self.context.placement.head.filter(|_| !self.context.network.quirks.idle_head);
        let Some((id, device)) = head else { return hidden };
        let param = Param { weight: Some(id), ..self.context.network.shared[Role::Output] };
        self.project_with(param, Some(Weight { tensor: &self.context.tensors[id], device }), hidden)
    }
}
