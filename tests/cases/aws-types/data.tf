# Databases, a cache, a broker, Glue, Firehose and CloudTrail.

provider "aws" {
  region = "eu-west-1"
}

# Stage 2 updates in place every resource that can be, and replaces none.
variable "stage" {
  default = 1
}

locals {
  first = tonumber(var.stage) == 1
  tags  = local.first ? { Team = "shop", Stage = "1", Trial = "yes" } : { Team = "shop", Stage = "2" }
}

resource "aws_vpc" "main" {
  cidr_block           = "10.20.0.0/16"
  enable_dns_hostnames = true
  tags                 = local.tags
}

resource "aws_subnet" "a" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-west-1a"
  cidr_block        = "10.20.1.0/24"
  tags              = local.tags
}

resource "aws_subnet" "b" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-west-1b"
  cidr_block        = "10.20.2.0/24"
  tags              = local.tags
}

resource "aws_security_group" "main" {
  name   = "main"
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_dynamodb_table" "carts" {
  name             = "carts"
  billing_mode     = "PAY_PER_REQUEST"
  hash_key         = "id"
  stream_enabled   = !local.first
  stream_view_type = local.first ? null : "NEW_IMAGE"
  attribute {
    name = "id"
    type = "S"
  }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
  point_in_time_recovery {
    enabled = !local.first
  }
  tags = local.tags
}

resource "aws_db_subnet_group" "main" {
  name        = "main"
  description = local.first ? "Orders" : "All databases"
  subnet_ids  = [aws_subnet.a.id, aws_subnet.b.id]
  tags        = local.tags
}

resource "aws_db_parameter_group" "orders" {
  name   = "orders"
  family = "mysql8.0"
  parameter {
    name  = "max_connections"
    value = local.first ? "100" : "200"
  }
  tags = local.tags
}

resource "aws_db_option_group" "orders" {
  name                 = "orders"
  engine_name          = "mysql"
  major_engine_version = "8.0"
  tags                 = local.tags
}

resource "aws_db_instance" "orders" {
  identifier              = "orders"
  engine                  = "mysql"
  engine_version          = "8.0.40"
  instance_class          = local.first ? "db.t4g.micro" : "db.t4g.small"
  allocated_storage       = 20
  storage_encrypted       = true
  username                = "orders"
  password                = "made-up-for-a-test"
  db_subnet_group_name    = aws_db_subnet_group.main.name
  parameter_group_name    = aws_db_parameter_group.orders.name
  option_group_name       = aws_db_option_group.orders.name
  vpc_security_group_ids  = [aws_security_group.main.id]
  backup_retention_period = local.first ? 1 : 7
  apply_immediately       = true
  skip_final_snapshot     = true
  tags                    = local.tags
}

resource "aws_rds_cluster_parameter_group" "stock" {
  name   = "stock"
  family = "aurora-postgresql16"
  parameter {
    name  = "log_statement"
    value = local.first ? "ddl" : "all"
  }
  tags = local.tags
}

resource "aws_rds_cluster" "stock" {
  cluster_identifier              = "stock"
  engine                          = "aurora-postgresql"
  engine_version                  = "16.4"
  master_username                 = "stock"
  master_password                 = "made-up-for-a-test"
  db_subnet_group_name            = aws_db_subnet_group.main.name
  db_cluster_parameter_group_name = aws_rds_cluster_parameter_group.stock.name
  vpc_security_group_ids          = [aws_security_group.main.id]
  backup_retention_period         = local.first ? 1 : 7
  apply_immediately               = true
  skip_final_snapshot             = true
  tags                            = local.tags
}

resource "aws_elasticache_subnet_group" "main" {
  name        = "main"
  description = local.first ? "Carts" : "All caches"
  subnet_ids  = [aws_subnet.a.id, aws_subnet.b.id]
  tags        = local.tags
}

resource "aws_elasticache_parameter_group" "carts" {
  name   = "carts"
  family = "redis7"
  parameter {
    name  = "maxmemory-policy"
    value = local.first ? "allkeys-lru" : "allkeys-lfu"
  }
  tags = local.tags
}

resource "aws_elasticache_replication_group" "carts" {
  replication_group_id       = "carts"
  description                = local.first ? "Carts" : "Open carts"
  engine                     = "redis"
  engine_version             = "7.1"
  node_type                  = local.first ? "cache.t4g.micro" : "cache.t4g.small"
  num_cache_clusters         = 2
  automatic_failover_enabled = true
  at_rest_encryption_enabled = true
  transit_encryption_enabled = true
  subnet_group_name          = aws_elasticache_subnet_group.main.name
  parameter_group_name       = aws_elasticache_parameter_group.carts.name
  security_group_ids         = [aws_security_group.main.id]
  apply_immediately          = true
  tags                       = local.tags
}

resource "aws_mq_broker" "jobs" {
  broker_name                = "jobs"
  engine_type                = "RabbitMQ"
  engine_version             = "3.13"
  host_instance_type         = local.first ? "mq.m5.large" : "mq.m5.xlarge"
  auto_minor_version_upgrade = true
  apply_immediately          = true
  subnet_ids                 = [aws_subnet.a.id]
  security_groups            = [aws_security_group.main.id]
  user {
    username = "jobs"
    password = "made-up-for-a-test"
  }
  tags = local.tags
}

resource "aws_s3_bucket" "lake" {
  bucket        = "shop-lake"
  force_destroy = true
  tags          = local.tags
}

resource "aws_iam_role" "loader" {
  name = "loader"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["firehose.amazonaws.com", "glue.amazonaws.com"] }
    }]
  })
  tags = local.tags
}

resource "aws_iam_role_policy" "loader" {
  name = "lake"
  role = aws_iam_role.loader.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Sid      = "Stage${var.stage}"
      Action   = ["s3:*", "glue:*"]
      Resource = "*"
    }]
  })
}

resource "aws_glue_catalog_database" "lake" {
  name        = "lake"
  description = local.first ? "Clicks" : "All events"
  tags        = local.tags
}

resource "aws_glue_catalog_table" "clicks" {
  name          = "clicks"
  database_name = aws_glue_catalog_database.lake.name
  table_type    = "EXTERNAL_TABLE"
  parameters    = { classification = "json" }
  partition_keys {
    name = "day"
    type = "string"
  }
  storage_descriptor {
    location = "s3://${aws_s3_bucket.lake.id}/clicks/"
    columns {
      name = "page"
      type = local.first ? "string" : "varchar(200)"
    }
  }
}

resource "aws_glue_crawler" "lake" {
  name          = "lake"
  database_name = aws_glue_catalog_database.lake.name
  role          = aws_iam_role.loader.arn
  schedule      = local.first ? "cron(0 1 * * ? *)" : "cron(0 2 * * ? *)"
  s3_target {
    path = "s3://${aws_s3_bucket.lake.id}/clicks/"
  }
  tags       = local.tags
  depends_on = [aws_iam_role_policy.loader]
}

resource "aws_kinesis_firehose_delivery_stream" "clicks" {
  name        = "clicks"
  destination = "extended_s3"
  extended_s3_configuration {
    role_arn           = aws_iam_role.loader.arn
    bucket_arn         = aws_s3_bucket.lake.arn
    prefix             = "clicks/"
    buffering_interval = local.first ? 300 : 60
    compression_format = "GZIP"
  }
  tags       = local.tags
  depends_on = [aws_iam_role_policy.loader]
}

resource "aws_s3_bucket_policy" "lake" {
  bucket = aws_s3_bucket.lake.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Sid       = "Stage${var.stage}"
      Principal = { Service = "cloudtrail.amazonaws.com" }
      Action    = ["s3:GetBucketAcl", "s3:PutObject"]
      Resource  = [aws_s3_bucket.lake.arn, "${aws_s3_bucket.lake.arn}/*"]
    }]
  })
}

resource "aws_cloudtrail" "audit" {
  name                       = "audit"
  s3_bucket_name             = aws_s3_bucket.lake.id
  s3_key_prefix              = "audit"
  enable_log_file_validation = !local.first
  tags                       = local.tags
  depends_on                 = [aws_s3_bucket_policy.lake]
}
