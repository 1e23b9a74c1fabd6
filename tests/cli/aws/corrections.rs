//! What moto gets wrong in ordinary roots. Each of these would otherwise fall back to the store, or stop the run.

use applyrace_reports::{Backend, Row};

use super::aws;
use crate::hcl::change;
use crate::in_process::Judge;

/// The addresses of the operations that the emulator has not seen.
fn modelled(row: &Row) -> Vec<&str> {
    let operations = &row.raced.as_ref().unwrap().operations;
    operations.iter().filter(|it| it.backend != Backend::Emulated).map(|it| it.address.as_str()).collect()
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_databases_that_were_restored_from_a_lost_snapshot_are_upgraded_on_the_emulator() {
    let side = |version: &str, more_of_the_replica: &str| {
        let group = format!(
            "name_prefix = \"shop-\"; family = \"mysql{version}\"; lifecycle {{; create_before_destroy = true; }}"
        );
        let instance = format!(
            "count = 2; identifier = \"shop-${{count.index}}\"; snapshot_identifier = \"long-gone\"; engine = \"mysql\"; \
             engine_version = \"{version}\"; instance_class = \"db.t4g.small\"; allocated_storage = 20; username = \"admin\"; \
             password = \"not-a-secret\"; parameter_group_name = aws_db_parameter_group.a.name; apply_immediately = true; \
             db_subnet_group_name = aws_db_subnet_group.a.name; backup_window = \"01:00-02:00\"; \
             maintenance_window = \"mon:02:00-mon:03:00\"; performance_insights_enabled = true; \
             performance_insights_retention_period = 7; monitoring_interval = 60"
        );
        let replica = "identifier = \"copy\"; replicate_source_db = aws_db_instance.a[0].identifier; \
            instance_class = \"db.t4g.small\"; performance_insights_enabled = true";
        "variable \"subnets\" {\ntype = map(string)\n}\n".to_owned()
            + &aws("db_subnet_group.a", "subnet_ids = [for name, id in var.subnets : id if startswith(name, \"rds\")]")
            + &aws("db_parameter_group.a", &group)
            + &aws("db_instance.a", &instance)
            + &aws("db_instance.replica", &format!("{replica}; {more_of_the_replica}"))
    };
    let (mut judge, follows) =
        (Judge::start(), "parameter_group_name = aws_db_parameter_group.a.name; apply_immediately = true");
    let row = judge.expect(&change("", &side("8.0", follows), &side("8.4", follows)), "survives", &[]);
    assert_eq!((modelled(&row), row.raced.as_ref().unwrap().operations.len()), (vec![], 4));
    // A replica that names no group keeps the one that its source had.
    let error = "aws_db_parameter_group.a: deleting RDS DB Parameter Group";
    judge.expect(&change("", &side("8.0", ""), &side("8.4", "")), "fails", &[error]);
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_bucket_outlives_its_reports_and_a_log_bucket_stays_empty() {
    let site = aws("s3_bucket.site", "bucket = \"shop-site\"");
    let inventory = "bucket = aws_s3_bucket.site.id; name = \"weekly\"; included_object_versions = \"Current\"; \
        schedule {; frequency = \"Weekly\"; }; destination {; bucket {; format = \"CSV\"; bucket_arn = aws_s3_bucket.logs.arn; }; }";
    let tiering =
        "bucket = aws_s3_bucket.site.id; name = \"cold\"; tiering {; access_tier = \"ARCHIVE_ACCESS\"; days = 90; }";
    let policy = "bucket = aws_s3_bucket.logs.id; policy = jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", \
        Principal = { Service = \"logging.s3.amazonaws.com\" }, Action = \"s3:PutObject\", Resource = \"${aws_s3_bucket.logs.arn}/*\" }] })";
    let logging =
        "bucket = aws_s3_bucket.site.id; target_bucket = aws_s3_bucket_policy.logs.bucket; target_prefix = \"\"";
    let before = site.clone()
        + &aws("s3_bucket.logs", "bucket = \"shop-logs\"")
        + &aws("s3_bucket_policy.logs", policy)
        + &aws("s3_bucket_logging.a", logging)
        + &aws("s3_bucket_inventory.a", inventory)
        + &aws("s3_bucket_metric.a", "bucket = aws_s3_bucket.site.id; name = \"all\"")
        + &aws("s3_bucket_analytics_configuration.a", "bucket = aws_s3_bucket.site.id; name = \"all\"")
        + &aws("s3_bucket_intelligent_tiering_configuration.a", tiering);
    let row = Judge::start().expect(&change("", &before, &site), "survives", &[]);
    assert_eq!((modelled(&row), row.raced.as_ref().unwrap().operations.len()), (vec![], 7));
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_dual_stack_subnet_a_large_certificate_and_a_pipeline_are_emulated() {
    let subnet = "vpc_id = aws_vpc.a.id; cidr_block = \"10.0.0.0/24\"; ipv6_cidr_block = cidrsubnet(aws_vpc.a.ipv6_cidr_block, 8, 0)";
    let certificate = "domain_name = \"example.org\"; validation_method = \"DNS\"; \
        subject_alternative_names = [for it in range(12) : \"host${it}.example.org\"]";
    let role = "name = \"deploy\"; assume_role_policy = jsonencode({ Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", \
        Principal = { Service = \"codepipeline.amazonaws.com\" } }] })";
    let project = "name = \"shop\"; service_role = aws_iam_role.a.arn; artifacts {; type = \"CODEPIPELINE\"; }; \
        source {; type = \"CODEPIPELINE\"; }; environment {; compute_type = \"BUILD_GENERAL1_SMALL\"; image = \"a\"; type = \"LINUX_CONTAINER\"; }";
    let stage = |category: &str| {
        format!(
            "stage {{; name = \"{category}\"; action {{; name = \"a\"; category = \"{category}\"; owner = \"AWS\"; provider = \"S3\"; version = \"1\"; }}; }}"
        )
    };
    let pipeline = format!(
        "name = \"shop\"; role_arn = aws_iam_role.a.arn; artifact_store {{; location = \"builds\"; type = \"S3\"; }}; {}; {}",
        stage("Source"),
        stage("Deploy")
    );
    // The emulator lacks connections, so this policy gets an ARN that the store has made up.
    let policy = "name = \"use\"; policy = jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", \
        Action = \"codestar-connections:UseConnection\", Resource = aws_codestarconnections_connection.a.arn }] })";
    let before = aws("codestarconnections_connection.a", "name = \"git\"; provider_type = \"GitHub\"")
        + &aws("iam_role.a", role)
        + &aws("vpc.a", "cidr_block = \"10.0.0.0/16\"; assign_generated_ipv6_cidr_block = true");
    let after = before.clone()
        + &aws("subnet.a", subnet)
        + &aws("acm_certificate.a", certificate)
        + &aws("codebuild_project.a", project)
        + &aws("codepipeline.a", &pipeline)
        + &aws("iam_policy.a", policy);
    let row = Judge::start().expect(&change("", &before, &after), "survives", &[]);
    assert_eq!((modelled(&row), row.raced.as_ref().unwrap().operations.len()), (vec![], 5));
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_policy_on_the_store_that_is_replaced_is_an_outage() {
    let side = |version: u32| {
        let policy = "domain_name = \"search\"; access_policies = jsonencode({ Statement = [] }); \
            lifecycle {; replace_triggered_by = [terraform_data.a]; }";
        format!("resource \"terraform_data\" \"a\" {{ input = {version} }}\n")
            + &aws("opensearch_domain_policy.a", policy)
    };
    Judge::start().expect(&change("", &side(1), &side(2)), "degraded", &["domain policy search"]);
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_no_resource_is_blamed_for_missing_one_that_is_on_the_store() {
    // The emulator does not know this engine. On AWS, one of the two orders works.
    let group = "name = \"shop-options\"; engine_name = \"db2-se\"; major_engine_version = \"11.5\"";
    let instance = "identifier = \"shop\"; engine = \"mysql\"; instance_class = \"db.t4g.small\"; allocated_storage = 20; \
        username = \"admin\"; password = \"not-a-secret\"; option_group_name = \"shop-options\"";
    let after = aws("db_option_group.a", group) + &aws("db_instance.a", instance);
    Judge::start().expect(&change("", "", &after), "inconclusive", &["no server here can take"]);
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_a_protected_database_is_blamed_for_a_new_snapshot_but_not_for_an_argument_that_it_may_have_had() {
    let side = |more: &str| {
        let instance = "identifier = \"shop\"; engine = \"mysql\"; instance_class = \"db.t4g.small\"; allocated_storage = 20; \
            username = \"admin\"; password = \"not-a-secret\"; deletion_protection = true; skip_final_snapshot = true";
        aws("db_instance.a", &format!("{instance}; {more}"))
    };
    let mut judge = Judge::start();
    let row = judge.expect(&change("", &side(""), &side("snapshot_identifier = \"old\"")), "fails", &["protected"]);
    assert!(row.loses_data(), "{row:?}");
    let zone = side("availability_zone = \"us-east-1c\"");
    judge.expect(&change("", &side(""), &zone), "inconclusive", &["may not be replaced at all"]);
}
