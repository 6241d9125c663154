//! Every live assignment, indexed by object and by principal.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Actor;
use crate::assignment::{Assigned, Object, Principal, Role};
use crate::{AssignmentId, GroupId, UserId};

#[derive(Debug, Default)]
pub struct Grants {
    all: BTreeMap<AssignmentId, Assigned>,
    on: HashMap<Object, BTreeMap<Principal, (AssignmentId, Role)>>,
    of: HashMap<Principal, BTreeSet<AssignmentId>>,
    groups: HashMap<UserId, Vec<GroupId>>,
}

impl Grants {
    pub fn get(&self, id: AssignmentId) -> Option<&Assigned> {
        self.all.get(&id)
    }

    /// Oldest first.
    pub fn after(&self, id: Option<AssignmentId>) -> impl Iterator<Item = (AssignmentId, &Assigned)> {
        let start = id.map_or(std::ops::Bound::Unbounded, std::ops::Bound::Excluded);
        self.all.range((start, std::ops::Bound::Unbounded)).map(|(id, assigned)| (*id, assigned))
    }

    pub fn on(&self, object: Object) -> impl Iterator<Item = (&Principal, AssignmentId, Role)> {
        self.on.get(&object).into_iter().flatten().map(|(principal, (id, role))| (principal, *id, *role))
    }

    /// The principal's own assignment, not those of its groups.
    pub fn direct(&self, object: Object, principal: &Principal) -> Option<(AssignmentId, Role)> {
        self.on.get(&object)?.get(principal).copied()
    }

    pub fn groups_of(&self, actor: Actor) -> &[GroupId] {
        actor.user().and_then(|user| self.groups.get(&user)).map_or(&[], Vec::as_slice)
    }

    /// The actor's own role on the object, and those of their groups.
    pub(super) fn roles(&self, object: Object, actor: Actor) -> impl Iterator<Item = Role> {
        self.on.get(&object).into_iter().flat_map(move |held| {
            let principals =
                std::iter::once(actor.principal()).chain(self.groups_of(actor).iter().copied().map(Principal::Group));
            principals.filter_map(|principal| Some(held.get(&principal)?.1))
        })
    }

    pub(super) fn ids_of(&self, principal: &Principal) -> Vec<AssignmentId> {
        self.of.get(principal).into_iter().flatten().copied().collect()
    }

    pub(super) fn insert(&mut self, id: AssignmentId, assigned: Assigned) {
        if let (Principal::User(user), Object::Group(group)) = (&assigned.principal, assigned.object) {
            self.groups.entry(*user).or_default().push(group);
        }
        self.on.entry(assigned.object).or_default().insert(assigned.principal.clone(), (id, assigned.role));
        self.of.entry(assigned.principal.clone()).or_default().insert(id);
        self.all.insert(id, assigned);
    }

    pub(super) fn remove(&mut self, id: AssignmentId) -> Option<Assigned> {
        let assigned = self.all.remove(&id)?;
        if let (Principal::User(user), Object::Group(group)) = (&assigned.principal, assigned.object) {
            self.groups.entry(*user).or_default().retain(|other| *other != group);
        }
        let held = self.on.get_mut(&assigned.object)?;
        held.remove(&assigned.principal);
        if held.is_empty() {
            self.on.remove(&assigned.object);
        }
        self.of.get_mut(&assigned.principal)?.remove(&id);
        Some(assigned)
    }
}
