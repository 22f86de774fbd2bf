//! Sorts members into islands: the groups that are joined by being each other's neighbours.
//!
//! It is a union-find. Each member points to an earlier member of its island, or to itself if it is the
//! first. That first member stands for the island.

use ns_collision::BodyId;
use rustc_hash::FxHashMap;

/// A body, with the number of its physics space.
type Place = (usize, BodyId);

/// The members are numbered in the order in which they are added.
#[derive(Default)]
pub(super) struct Islands {
    parents: Vec<usize>,
    /// The body of each member that has one.
    places: Vec<(Place, usize)>,
    member_at: FxHashMap<Place, usize>,
    /// Each member with each of its neighbours. A neighbour need not be a member.
    links: Vec<(usize, Place)>,
    /// For the first member of each island: whether the island stays on the main thread.
    is_on_main_thread: Vec<bool>,
}

impl Islands {
    pub fn clear(&mut self) {
        self.parents.clear();
        self.places.clear();
        self.member_at.clear();
        self.links.clear();
        self.is_on_main_thread.clear();
    }

    pub fn add_member(&mut self, place: Option<Place>, neighbors: &[BodyId]) {
        let member = self.parents.len();
        self.parents.push(member);
        self.is_on_main_thread.push(false);
        if let Some((space, body)) = place {
            self.places.push(((space, body), member));
            self.links.extend(neighbors.iter().map(|neighbor| (member, (space, *neighbor))));
        }
    }

    /// Forms the islands, once every member has been added.
    pub fn join(&mut self) {
        if self.links.is_empty() {
            return;
        }
        self.member_at.extend(self.places.iter().copied());
        for index in 0..self.links.len() {
            let (member, neighbor) = self.links[index];
            if let Some(&other) = self.member_at.get(&neighbor) {
                let first = self.find_first(member);
                let second = self.find_first(other);
                self.parents[first.max(second)] = first.min(second);
            }
        }
        // A parent comes before its child, so one pass makes each member point to its island's first.
        for member in 0..self.parents.len() {
            self.parents[member] = self.parents[self.parents[member]];
        }
    }

    /// A number that is the same for all members of one island.
    pub fn island_of(&self, member: usize) -> usize {
        self.parents[member]
    }

    pub fn keep_on_main_thread(&mut self, member: usize) {
        self.is_on_main_thread[self.parents[member]] = true;
    }

    pub fn is_on_main_thread(&self, member: usize) -> bool {
        self.is_on_main_thread[self.parents[member]]
    }

    /// The first member of an island. It shortens the way there for later calls.
    fn find_first(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_neighbors_is_one_island_whichever_way_its_links_point() {
        let mut islands = Islands::default();
        let neighbors: [&[u64]; 6] = [&[], &[4], &[99], &[0], &[3], &[]];
        for (body, ids) in (0..).zip(neighbors) {
            let ids: Vec<_> = ids.iter().copied().map(BodyId).collect();
            islands.add_member(Some((0, BodyId(body))), &ids);
        }
        // The same id in another space is another body.
        islands.add_member(Some((1, BodyId(6))), &[BodyId(5)]);
        islands.join();
        assert_eq!(
            (0..7).map(|it| islands.island_of(it)).collect::<Vec<_>>(),
            [0, 0, 2, 0, 0, 5, 6]
        );

        islands.keep_on_main_thread(4);
        assert!(islands.is_on_main_thread(1) && !islands.is_on_main_thread(2));
    }
}
