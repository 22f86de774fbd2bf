//! From many targets to one actor, and from its options to one selection.

use std::collections::BTreeSet;

use crate::{ActionKey, ActorId, Offer, SourceId, Target};

/// The targets of each source, in the order in which the sources first reported.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    sets: Vec<(SourceId, Vec<Target>)>,
    merged: Vec<Target>,
}

impl Targets {
    /// One source's set.
    pub fn of(&self, source: SourceId) -> &[Target] {
        self.sets.iter().find(|(id, _)| *id == source).map_or(&[], |(_, targets)| targets)
    }

    /// Replaces one source's set. Returns whether that changed it.
    pub fn set(&mut self, source: SourceId, targets: &[Target]) -> bool {
        if self.of(source) == targets {
            return false;
        }
        let targets = each_once(targets);
        if self.of(source) == targets {
            return false;
        }
        match self.sets.iter_mut().find(|(id, _)| *id == source) {
            Some((_, old)) => *old = targets,
            None => self.sets.push((source, targets)),
        }
        self.merge();
        true
    }

    /// Every target once.
    pub fn merged(&self) -> &[Target] {
        &self.merged
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Target) -> bool) {
        if !self.merged.iter().all(&keep) {
            self.sets.iter_mut().for_each(|(_, targets)| targets.retain(&keep));
            self.merge();
        }
    }

    fn merge(&mut self) {
        self.sets.retain(|(_, targets)| !targets.is_empty());
        self.merged = each_once(self.sets.iter().flat_map(|(_, targets)| targets));
    }
}

fn each_once<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Vec<Target> {
    let mut seen = BTreeSet::new();
    targets.into_iter().copied().filter(|target| seen.insert(*target)).collect()
}

/// The focused actor's options, best first, and the one that is selected.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    offers: Vec<Offer>,
    /// What the user cycled to. It lasts while the actor has the focus and offers it.
    chosen: Option<ActionKey>,
}

impl Focus {
    /// The focused actor.
    pub fn actor(&self) -> Option<ActorId> {
        self.offers.first().map(|offer| offer.target.actor)
    }

    /// Its options.
    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// The selected option's place in the list.
    pub fn index(&self) -> Option<usize> {
        let chosen = self.offers.iter().position(|offer| Some(offer.action) == self.chosen);
        chosen.or((!self.offers.is_empty()).then_some(0))
    }

    /// The selected option.
    pub fn selected(&self) -> Option<&Offer> {
        self.offers.get(self.index()?)
    }

    /// Picks the actor with the best offer and lists what it offers. The first wins a tie, and
    /// what was best before gets `margin` added to its score.
    pub fn choose(&mut self, scored: &mut Vec<(Offer, f64)>, margin: f32, cap: usize) {
        let bonus = |applies: bool| if applies { f64::from(margin) } else { 0.0 };
        let (focused, first) = (self.actor(), self.offers.first().map(|offer| offer.action));
        let as_actor = |(offer, score): &(Offer, f64)| {
            (offer.target.actor, score + bonus(Some(offer.target.actor) == focused))
        };
        let best = scored.iter().map(as_actor).reduce(|a, b| if b.1 > a.1 { b } else { a });
        scored.retain(|(offer, _)| Some(offer.target.actor) == best.map(|(actor, _)| actor));

        // Options that are equally good keep their order, so only a nearer part needs the margin.
        let lead = scored.iter().find(|(offer, _)| Some(offer.action) == first);
        let lead_part = lead.map(|(offer, _)| offer.part);
        let in_list = |(offer, score): &(Offer, f64)| score + bonus(Some(offer.part) == lead_part);
        scored.sort_by(|a, b| in_list(b).total_cmp(&in_list(a)));

        // A tap is shown with its hold, not again by itself.
        let usable = scored.iter().map(|(offer, _)| offer).filter(|offer| offer.refusal.is_none());
        let holds = usable.filter(|offer| !offer.tap_action_id.is_empty());
        let is_tap = |offer: &Offer| {
            offer.tap_action_id.is_empty()
                && holds.clone().any(|hold| hold.tap_action_id == offer.action_id)
        };
        self.offers.clear();
        for offer in scored.iter().map(|(offer, _)| offer).filter(|offer| !is_tap(offer)) {
            if self.offers.len() < cap && self.offers.iter().all(|it| it.action != offer.action) {
                self.offers.push(offer.clone());
            }
        }
        self.chosen = self.chosen.filter(|key| self.offers.iter().any(|o| o.action == *key));
    }

    /// Shows the offer of a run, whatever else is about.
    pub(crate) fn lock(&mut self, offer: Offer) {
        self.chosen = Some(offer.action);
        match self.offers.iter_mut().find(|listed| listed.action == offer.action) {
            Some(listed) => *listed = offer,
            None => self.offers = vec![offer],
        }
    }

    /// Moves the selection, wrapping round at the ends.
    pub(crate) fn cycle(&mut self, steps: i64) {
        if let Some(index) = self.index() {
            let count = self.offers.len() as i64;
            let next = (index as i64 + steps % count).rem_euclid(count);
            self.chosen = Some(self.offers[next as usize].action);
        }
    }

    /// Selects an option by its id. Returns whether there is one.
    pub(crate) fn select(&mut self, action_id: &str) -> bool {
        let found = self.offers.iter().find(|offer| offer.action_id == action_id);
        self.chosen = found.map(|offer| offer.action).or(self.chosen);
        found.is_some()
    }
}
