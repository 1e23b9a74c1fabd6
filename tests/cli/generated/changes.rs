//! Renames, re-keys, moves, replacements and handovers, each done well or badly as chance has it.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::objects::{OBJECTS, Object, Place, SETUP};
use crate::hcl::resource;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Generated {
    pub title: String,
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Rename,
    Rekey,
    MoveIntoModule,
    Replace,
    ReplaceCreatingFirst,
    HandOver,
}

/// What tells the tool that the new address is the old object.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Bridge {
    None,
    Moved,
    /// The old resource is forgotten, and not destroyed.
    Removed,
    RemovedAndImported,
}

/// Another resource, which does not change.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Neighbour {
    None,
    Unrelated,
    /// In the namespace, or beside the entries, that the change is about.
    Close,
}

/// One side of a change.
#[derive(Clone)]
struct Side {
    resource_type: &'static str,
    label: &'static str,
    /// `count` or `for_each`, and the instance's key.
    repeated: (&'static str, &'static str),
    is_in_module: bool,
    /// Of the object, or for entries, of their field manager.
    name: &'static str,
    value: u8,
    lifecycle: String,
}

impl Side {
    fn block(&self) -> String {
        format!(
            "{}kubernetes_{}.{}",
            if self.is_in_module { "module.part." } else { "" },
            self.resource_type,
            self.label
        )
    }

    fn address(&self) -> String {
        self.block() + self.repeated.1
    }

    fn write(&self, folder: &str, object: &Object, more: &str, files: &mut BTreeMap<String, String>) {
        let (name, manager) = match object.place {
            Place::SharedMap => ("shared", format!("field_manager = \"{}\"", self.name)),
            _ => (self.name, String::new()),
        };
        let body = object.body.replace("VALUE", &self.value.to_string());
        let body = format!("{}\n{manager}\n{body}\nlifecycle {{\n{}\n}}", self.repeated.0, self.lifecycle);
        let mut text =
            resource(&format!("{}.{}", self.resource_type, self.label), &format!("name = \"{name}\""), &body);
        if self.is_in_module {
            files.insert(format!("{folder}/part/main.tf"), text);
            text = "module \"part\" {\nsource = \"./part\"\n}\n".to_owned();
        }
        files.insert(format!("{folder}/main.tf"), text + more);
    }
}

impl Generated {
    pub fn pick(rng: &mut ChaCha8Rng) -> Self {
        use Edit::{HandOver, MoveIntoModule, Rekey, Rename, Replace, ReplaceCreatingFirst};
        let index = rng.random_range(0..OBJECTS.len());
        let object = &OBJECTS[index];
        let edit = *[Rename, Rekey, MoveIntoModule, Replace, ReplaceCreatingFirst, HandOver].choose(rng).unwrap();
        let bridges: &[Bridge] = match edit {
            Rename | Rekey | MoveIntoModule => &[Bridge::None, Bridge::None, Bridge::Moved],
            Replace | ReplaceCreatingFirst => &[Bridge::None],
            HandOver if object.twin.is_none() => &[Bridge::None, Bridge::Removed],
            HandOver => &[Bridge::None, Bridge::Removed, Bridge::RemovedAndImported],
        };
        let bridge = *bridges.choose(rng).unwrap();
        let neighbour = match *[Neighbour::None, Neighbour::Unrelated, Neighbour::Close].choose(rng).unwrap() {
            Neighbour::Close if object.place != Place::SharedMap && object.resource_type != "namespace" => {
                Neighbour::None
            }
            other => other,
        };

        let (resource_type, lifecycle) = (object.resource_type, String::new());
        let mut old = Side {
            resource_type,
            label: "old",
            repeated: ("", ""),
            is_in_module: false,
            name: "one",
            value: 1,
            lifecycle,
        };
        let mut new = old.clone();
        new.name = if bridge != Bridge::RemovedAndImported && rng.random_bool(0.35) { "two" } else { "one" };
        new.value = if rng.random_bool(0.35) { 2 } else { 1 };
        let mut more = [String::new(), String::new()];
        match edit {
            Rename => new.label = "new",
            Rekey => (old.repeated, new.repeated) = (("count = 1", "[0]"), ("for_each = toset([\"a\"])", "[\"a\"]")),
            MoveIntoModule => new.is_in_module = true,
            HandOver => (new.resource_type, new.label) = (object.twin.unwrap_or(resource_type), "new"),
            Replace | ReplaceCreatingFirst => {
                new.lifecycle =
                    format!("replace_triggered_by = [terraform_data.run]\ncreate_before_destroy = {}", edit != Replace);
                more = [1, 2].map(|run| format!("resource \"terraform_data\" \"run\" {{\ninput = {run}\n}}\n"));
            }
        }
        if bridge == Bridge::Moved {
            more[1] += &format!("moved {{\nfrom = {}\nto = {}\n}}\n", old.address(), new.address());
        } else if bridge != Bridge::None {
            more[1] += &format!("removed {{\nfrom = {}\nlifecycle {{\ndestroy = false\n}}\n}}\n", old.block());
        }
        if bridge == Bridge::RemovedAndImported {
            let id = if object.place == Place::Namespace { "default/one" } else { "one" };
            more[1] += &format!("import {{\nto = {}\nid = \"{id}\"\n}}\n", new.address());
        }

        let mut files = BTreeMap::from([("setup.yaml".to_owned(), SETUP.to_owned())]);
        for ((folder, side), more) in [("before", &old), ("after", &new)].into_iter().zip(more) {
            side.write(folder, object, &(more + &neighbour.hcl(object, side)), &mut files);
        }
        let title = format!(
            "{edit:?} of {resource_type} (object {index}) to name {} and value {}, bridge {bridge:?}, neighbour {neighbour:?}",
            new.name, new.value
        );
        Self { title, files }
    }
}

impl Neighbour {
    fn hcl(self, object: &Object, side: &Side) -> String {
        match (self, object.place) {
            (Self::None, _) => String::new(),
            (Self::Unrelated, _) => resource("config_map.neighbour", "name = \"neighbour\"", ""),
            (Self::Close, Place::SharedMap) => resource(
                "config_map_v1_data.neighbour",
                "name = \"shared\"",
                "field_manager = \"neighbour\"\ndata = { other = 1 }",
            ),
            (Self::Close, _) => {
                let holder = if side.is_in_module { "module.part".to_owned() } else { side.block() };
                let metadata = format!("name = \"neighbour\"\nnamespace = \"{}\"", side.name);
                resource("config_map.neighbour", &metadata, &format!("depends_on = [{holder}]"))
            }
        }
    }
}
