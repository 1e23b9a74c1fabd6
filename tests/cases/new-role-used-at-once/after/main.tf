# Every resource here uses a role or a policy that is seconds old, and its provider tries again until that has spread.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

locals {
  services = ["lambda", "eks", "ec2", "ecs", "firehose", "glue", "events", "logs", "apigateway", "monitoring.rds"]
  subnets  = ["subnet-0a", "subnet-0b"]
  queue    = "arn:aws:sqs:eu-west-1:123456789012:jobs"
  role     = aws_iam_role.all.arn
  for_role = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "*", Resource = "*", Principal = { AWS = local.role } }]
  })
}

resource "aws_iam_role" "all" {
  name = "all"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = [for name in local.services : "${name}.amazonaws.com"] }
    }]
  })
}

resource "aws_iam_role_policy" "all" {
  name   = "all"
  role   = aws_iam_role.all.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}

resource "aws_iam_role" "trusting" {
  name = "trusting"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = local.role } }]
  })
}

resource "aws_kms_key" "a" {
  policy = local.for_role
}

resource "aws_s3_bucket_policy" "a" {
  bucket = "assets"
  policy = local.for_role
}

resource "aws_ecr_repository_policy" "a" {
  repository = "app"
  policy     = local.for_role
}

resource "aws_secretsmanager_secret" "a" {
  name = "a"
}

resource "aws_secretsmanager_secret_policy" "a" {
  secret_arn = aws_secretsmanager_secret.a.arn
  policy     = local.for_role
}

resource "aws_lambda_function" "a" {
  function_name = "a"
  role          = local.role
  package_type  = "Image"
  image_uri     = "images.example/app:1"
}

resource "aws_lambda_event_source_mapping" "a" {
  function_name    = aws_lambda_function.a.arn
  event_source_arn = local.queue
  depends_on       = [aws_iam_role_policy.all]
}

resource "aws_eks_cluster" "a" {
  name       = "a"
  role_arn   = local.role
  depends_on = [aws_iam_role_policy.all]
  vpc_config {
    subnet_ids = local.subnets
  }
}

resource "aws_eks_access_entry" "a" {
  cluster_name  = "old"
  principal_arn = local.role
}

resource "aws_eks_pod_identity_association" "a" {
  cluster_name    = "old"
  namespace       = "default"
  service_account = "a"
  role_arn        = local.role
}

resource "aws_eks_fargate_profile" "a" {
  cluster_name           = "old"
  fargate_profile_name   = "a"
  pod_execution_role_arn = aws_iam_role.trusting.arn
  subnet_ids             = local.subnets
  selector {
    namespace = "jobs"
  }
}

resource "aws_iam_instance_profile" "a" {
  name = "a"
  role = aws_iam_role.all.name
}

resource "aws_instance" "a" {
  ami                  = "ami-12c6146b"
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.a.name
}

resource "aws_kinesis_firehose_delivery_stream" "a" {
  name        = "a"
  destination = "extended_s3"
  extended_s3_configuration {
    role_arn   = local.role
    bucket_arn = "arn:aws:s3:::assets"
  }
}

resource "aws_cloudwatch_log_subscription_filter" "a" {
  name            = "a"
  log_group_name  = "app"
  filter_pattern  = ""
  destination_arn = aws_kinesis_firehose_delivery_stream.a.arn
  role_arn        = local.role
  depends_on      = [aws_iam_role_policy.all]
}

resource "aws_glue_crawler" "a" {
  name          = "a"
  database_name = "a"
  role          = local.role
  s3_target {
    path = "s3://assets"
  }
}

resource "aws_cloudwatch_event_rule" "a" {
  name                = "a"
  schedule_expression = "rate(1 day)"
  role_arn            = local.role
}

resource "aws_api_gateway_account" "a" {
  cloudwatch_role_arn = local.role
  depends_on          = [aws_iam_role_policy.all]
}

resource "aws_db_instance" "a" {
  identifier          = "a"
  engine              = "postgres"
  instance_class      = "db.t4g.micro"
  allocated_storage   = 20
  username            = "app"
  password            = "made-up-for-a-test"
  monitoring_interval = 60
  monitoring_role_arn = local.role
  depends_on          = [aws_iam_role_policy.all]
}
