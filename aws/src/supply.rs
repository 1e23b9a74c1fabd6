//! Makes what a configuration only names, such as a role by its ARN, when a call first asks for it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use applyrace_engine::error::Result;
use applyrace_model::json::{entries, items, text};
use serde_json::{Value, json};

use crate::action::{ActionEffect, AwsAction};
use crate::emulator::{Emulator, Question};
use crate::identifiers::{self, AwsName, Identifier, bare};
use crate::knowledge::{SupplyRule, filled, knowledge};
use crate::ledger::Ledger;
use crate::terms::AccountRegion;

/// For the subnets and the like of a configuration that names no VPC.
const SPARE_VPC: &str = "vpc-00000000";
const ZONES: [char; 3] = ['a', 'b', 'c'];

/// One AWS resource of a plan.
pub struct PlannedResource<'a> {
    /// Such as `aws_iam_role`.
    pub resource_type: &'a str,
    /// Its attributes after the change, as far as they are known.
    pub after: &'a Value,
    /// Whether the plan imports it, which means that something else has made it.
    pub is_imported: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Supplier {
    /// The strings among the known values of the plans' AWS resources.
    literals: BTreeSet<String>,
    /// What some resource makes, by `TYPE.ATTRIBUTE` and its value. A call that comes too early for it must fail.
    declared: HashSet<(String, String)>,
    /// The name of some record in each zone, by the zone's id. A supplied zone has to hold it.
    records: BTreeMap<String, String>,
    /// In words.
    pub(crate) supplied: BTreeSet<String>,
    /// What it has made that the inventory has yet to hear of, each with the name of the action that made it.
    pub(crate) newly_made: Vec<(String, AwsName)>,
    vpcs: BTreeSet<String>,
}

impl Supplier {
    pub(crate) fn expect(&mut self, resources: &[PlannedResource<'_>]) {
        for resource in resources {
            self.add_literals(resource.after);
            // What is imported was made by something else.
            for (attribute, value) in
                entries(resource.after).filter(|(_, value)| value.is_string() && !resource.is_imported)
            {
                self.declared.insert((format!("{}.{attribute}", resource.resource_type), bare(text(value)).to_owned()));
            }
            if resource.resource_type == "aws_route53_record"
                && let Some(name) = resource.after["name"].as_str()
            {
                self.records.insert(bare(text(&resource.after["zone_id"])).to_owned(), name.to_owned());
            }
        }
    }

    fn add_literals(&mut self, value: &Value) {
        self.literals.extend(value.as_str().map(|text| bare(text).to_owned()));
        for inner in entries(value).map(|(_, inner)| inner).chain(items(value)) {
            self.add_literals(inner);
        }
    }

    /// Whether the plans name it, and no resource of theirs makes it.
    pub(crate) fn is_presupposed(&self, given: &str, name: &str, made_by: Option<&str>) -> bool {
        let is_made = made_by.is_some_and(|it| self.declared.contains(&(it.to_owned(), name.to_owned())));
        !name.is_empty() && self.literals.contains(bare(given)) && !is_made
    }

    /// Before a call is sent.
    pub(crate) async fn provide_for(
        &mut self,
        action: &AwsAction,
        ledger: &mut Ledger,
        emulator: &mut Emulator,
    ) -> Result<()> {
        let named = identifiers::among(&action.parameters, action);
        let is_made = |it: &Identifier<'_>| action.verb() == "Create" && it.is_top_level() && it.is_of(&action.noun());
        for wanted in named.iter().filter(|it| !is_made(it)) {
            let (given, object) = (wanted.parameter.value.as_str(), &wanted.object);
            let supply = knowledge().supplies.iter().find(|supply| fits(supply, wanted));
            let is_due = |it: &&SupplyRule| self.is_presupposed(given, &object.name, it.made_by.as_deref());
            if let Some(supply) = supply.filter(is_due)
                && ledger.get(object).is_none()
            {
                self.make(supply, given, object, &action.place, ledger, emulator).await?;
            }
        }
        // A supplied VPC has whatever range is asked of it.
        let vpc = action.get("VpcId").filter(|vpc| self.vpcs.contains(*vpc) && action.effect() == ActionEffect::Adds);
        if let Some((vpc, [a, b, ..])) = vpc.zip(action.get("CidrBlock").map(octets)) {
            let with = json!({"VpcId": vpc, "CidrBlock": format!("{a}.{b}.0.0/16")});
            if self.vpcs.insert(with.to_string()) {
                emulator.ask(&action.place, &Question::new("ec2", "AssociateVpcCidrBlock", with, "@")).await?;
            }
        }
        Ok(())
    }

    /// The role that runs the change, which a data source may look for.
    pub(crate) async fn provide_role(
        &mut self,
        arn: &str,
        place: &AccountRegion,
        ledger: &mut Ledger,
        emulator: &mut Emulator,
    ) -> Result<()> {
        let supply = knowledge().supplies.iter().find(|it| it.prefix.as_deref() == Some("role/"));
        let role = AwsName::of_arn(arn).filter(|role| ledger.get(role).is_none());
        match supply.zip(role) {
            Some((supply, role)) => self.make(supply, arn, &role, place, ledger, emulator).await,
            None => Ok(()),
        }
    }

    async fn make(
        &mut self,
        supply: &SupplyRule,
        given: &str,
        object: &AwsName,
        caller: &AccountRegion,
        ledger: &mut Ledger,
        emulator: &mut Emulator,
    ) -> Result<()> {
        let vpc = self.literals.iter().find(|it| it.starts_with("vpc-") && identifiers::is_ec2_id(it));
        let vpc = AwsName::new("ec2", &caller.region, vpc.map_or(SPARE_VPC, String::as_str));
        let needs_vpc = supply.calls.iter().any(|call| call.with["VpcId"] == "$vpc") && ledger.get(&vpc).is_none();
        if let Some(of_vpc) = knowledge().supplies.iter().find(|it| needs_vpc && it.prefix.as_deref() == Some("vpc-")) {
            Box::pin(self.make(of_vpc, &vpc.name, &vpc, caller, ledger, emulator)).await?;
        }
        let own = |part: usize| given.split(':').nth(part).filter(|it| given.starts_with("arn:") && !it.is_empty());
        let [region, account] =
            [(3, &caller.region), (4, &caller.account)].map(|(part, or)| own(part).unwrap_or(or).to_owned());
        let number = self.supplied.len();
        let value_of = |name: &str| {
            Some(match name {
                "name" => object.name.clone(),
                "given" => given.to_owned(),
                "path" => {
                    own(5).and_then(|it| Some(it[it.find('/')?..=it.rfind('/')?].to_owned())).unwrap_or("/".into())
                }
                "vpc" => vpc.name.clone(),
                "region" => region.clone(),
                "range" => format!("100.64.{}.0/24", number % 256),
                "zone" => format!("{region}{}", ZONES[number % ZONES.len()]),
                "domain" => domain_of(self.records.get(&object.name).map_or("", String::as_str)),
                _ => return None,
            })
        };
        let place = AccountRegion { account, region: region.clone() };
        for call in supply.calls.iter().filter_map(|call| filled(call, &value_of)) {
            emulator.ask(&place, &call).await?;
        }
        ledger.note(object.clone());
        self.newly_made.extend(supply.calls.first().map(|call| (call.action.clone(), object.clone())));
        self.vpcs.extend(object.name.starts_with("vpc-").then(|| object.name.clone()));
        self.supplied.extend((object.name != SPARE_VPC).then(|| format!("{} {}", supply.what, object.name)));
        Ok(())
    }
}

fn fits(supply: &SupplyRule, wanted: &Identifier<'_>) -> bool {
    let given = &wanted.parameter.value;
    let begins = |text: &str| supply.prefix.as_ref().is_some_and(|prefix| text.starts_with(prefix));
    wanted.object.service == supply.service
        && match given.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, _, _, account, resource] => account != "aws" && begins(resource),
            _ if identifiers::is_ec2_id(given) => begins(given),
            _ => supply.stems.contains(&wanted.stem) && !given.starts_with("alias/"),
        }
}

fn octets(range: &str) -> [&str; 4] {
    let mut parts = range.split('.');
    [(); 4].map(|()| parts.next().unwrap_or_default())
}

/// The last two labels of a record's name. A provider adds the zone's name to any that does not end in it.
fn domain_of(record: &str) -> String {
    match record.trim_end_matches('.').rsplit('.').collect::<Vec<_>>()[..] {
        [top, second, ..] => format!("{second}.{top}"),
        _ => "supplied.example".to_owned(),
    }
}
