//! Strings in the form that a name calls for, such as an ARN or an address range.
//!
//! The forms are those of AWS's Service Authorization Reference and of EC2's resource ids.

use super::Maker;

/// The word that a name has, and the ARN after `arn:PARTITION:`. The first that fits counts.
const ARNS: [(&str, &str); 24] = [
    ("role", "iam::{account}:role/{token}"),
    ("oidc", "iam::{account}:oidc-provider/{token}.example/id/{token}"),
    ("openid", "iam::{account}:oidc-provider/{token}.example/id/{token}"),
    ("boundary", "iam::{account}:policy/{token}"),
    ("policy", "iam::{account}:policy/{token}"),
    ("instance_profile", "iam::{account}:instance-profile/{token}"),
    ("user_pool", "cognito-idp:{region}:{account}:userpool/{region}_{token}"),
    ("user", "iam::{account}:user/{token}"),
    ("secret", "secretsmanager:{region}:{account}:secret:{token}"),
    ("kms", "kms:{region}:{account}:key/{uuid}"),
    ("key", "kms:{region}:{account}:key/{uuid}"),
    ("topic", "sns:{region}:{account}:{token}"),
    ("sns", "sns:{region}:{account}:{token}"),
    ("queue", "sqs:{region}:{account}:{token}"),
    ("bucket", "s3:::{token}"),
    ("certificate", "acm:{region}:{account}:certificate/{uuid}"),
    ("log_group", "logs:{region}:{account}:log-group:{token}"),
    ("function", "lambda:{region}:{account}:function:{token}"),
    ("lambda", "lambda:{region}:{account}:function:{token}"),
    ("target_group", "elasticloadbalancing:{region}:{account}:targetgroup/{token}/{hex}"),
    ("listener", "elasticloadbalancing:{region}:{account}:listener/app/{token}/{hex}/{hex}"),
    ("lb", "elasticloadbalancing:{region}:{account}:loadbalancer/app/{token}/{hex}"),
    ("alb", "elasticloadbalancing:{region}:{account}:loadbalancer/app/{token}/{hex}"),
    ("table", "dynamodb:{region}:{account}:table/{token}"),
];

/// For an ARN whose name says no more.
const ANY_ARN: &str = "iam::{account}:role/{token}";

/// How a name ends, before any `_id`, and the id.
const IDS: [(&str, &str); 22] = [
    ("account", "{account}"),
    ("owner", "{account}"),
    ("vpc", "vpc-{hex}"),
    ("subnet", "subnet-{hex}"),
    ("security_group", "sg-{hex}"),
    ("sg", "sg-{hex}"),
    ("route_table", "rtb-{hex}"),
    ("internet_gateway", "igw-{hex}"),
    ("nat_gateway", "nat-{hex}"),
    ("transit_gateway", "tgw-{hex}"),
    ("vpc_endpoint", "vpce-{hex}"),
    ("prefix_list", "pl-{hex}"),
    ("network_interface", "eni-{hex}"),
    ("launch_template", "lt-{hex}"),
    ("ami", "ami-{hex}"),
    ("image", "ami-{hex}"),
    ("instance", "i-{hex}"),
    ("availability_zone", "{zone}"),
    ("zone", "Z{HEX}"),
    ("user_pool", "{region}_{token}"),
    ("kms_key", "{uuid}"),
    ("kms", "{uuid}"),
];

/// The names that stand for an id though they do not end in `_id`.
const BARE_IDS: [&str; 7] = ["account", "vpc", "subnet", "security_group", "sg", "ami", "availability_zone"];

/// How any other name ends, and its value.
const OTHERS: [(&str, &str); 39] = [
    ("ipv6_cidr_block", "2001:db8:{byte}::/56"),
    ("cidr", "10.{byte}.0.0/16"),
    ("cidr_block", "10.{byte}.0.0/16"),
    ("cidr_ipv4", "10.{byte}.0.0/16"),
    ("cidr_range", "10.{byte}.0.0/16"),
    ("ip_range", "10.{byte}.0.0/16"),
    ("ip", "192.0.2.{byte}"),
    ("addr", "192.0.2.{byte}"),
    ("ip_address", "192.0.2.{byte}"),
    ("region", "{region}"),
    ("region_name", "{region}"),
    ("availability_zone_name", "{zone}"),
    ("az", "{zone}"),
    ("partition", "{partition}"),
    ("account_number", "{account}"),
    ("policy", POLICY),
    ("policy_json", POLICY),
    ("policy_document", POLICY),
    ("json", "{}"),
    ("url", "https://{token}.example"),
    ("uri", "https://{token}.example"),
    ("endpoint", "https://{token}.example"),
    ("issuer", "https://{token}.example/id/{token}"),
    ("domain", "{token}.example"),
    ("domain_name", "{token}.example"),
    ("dns_name", "{token}.example"),
    ("zone_name", "{token}.example"),
    ("hostname", "{token}.example"),
    ("host", "{token}.example"),
    ("fqdn", "{token}.example"),
    ("email", "{token}@example.com"),
    ("rfc3339", "2026-01-01T00:00:00Z"),
    ("date", "2026-01-01T00:00:00Z"),
    ("base64", "{hex}AAA"),
    ("certificate_authority_data", "{hex}AAA"),
    ("fingerprint", "{sha1}"),
    ("instance_type", "t3.micro"),
    ("instance_class", "db.t3.micro"),
    ("node_type", "cache.t3.micro"),
];

const POLICY: &str = r#"{"Version":"2012-10-17","Statement":[{"Sid":"{token}","Effect":"Allow","Action":"sts:GetCallerIdentity","Resource":"*"}]}"#;

/// `None` if the name calls for no special form.
pub(super) fn by_name(maker: &Maker, name: &str) -> Option<String> {
    // The underscores at both ends let a search for `_role_` find whole words only.
    let name = format!("_{}_", super::singular(&name.to_lowercase().replace('-', "_")));
    let ends_with = |words: &str| name.ends_with(&format!("_{words}_"));
    if ends_with("arn") || ends_with("boundary") {
        let found = ARNS.iter().find(|(word, _)| name.contains(&format!("_{word}_")));
        return Some(filled(maker, &format!("arn:{{partition}}:{}", found.map_or(ANY_ARN, |(_, form)| form))));
    }
    let is_its_id = |stem: &str| ends_with(&format!("{stem}_id")) || BARE_IDS.contains(&stem) && ends_with(stem);
    let id = IDS.iter().find(|(stem, _)| is_its_id(stem));
    let (_, form) = id.or_else(|| OTHERS.iter().find(|(ending, _)| ends_with(ending)))?;
    Some(filled(maker, form))
}

pub(super) fn is_spread_over_zones(name: &str) -> bool {
    name.contains("subnet") || name.contains("zone") || name.ends_with("azs")
}

fn filled(maker: &Maker, form: &str) -> String {
    let digits = maker.digits(40);
    let zone = format!("{}{}", maker.region, char::from(b'a' + (maker.position % 26) as u8));
    let parts = [
        ("{token}", maker.token()),
        ("{account}", maker.account.clone()),
        ("{region}", maker.region.clone()),
        ("{partition}", crate::providers::aws_partition(&maker.region).to_owned()),
        ("{zone}", zone),
        ("{uuid}", maker.uuid()),
        ("{hex}", digits[..17].to_owned()),
        ("{HEX}", digits[..17].to_uppercase()),
        ("{byte}", (1 + maker.seed[0] % 254).to_string()),
        ("{sha1}", digits),
    ];
    parts.iter().fold(form.to_owned(), |text, (mark, part)| text.replace(mark, part))
}
