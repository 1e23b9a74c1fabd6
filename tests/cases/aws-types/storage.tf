# S3 buckets with their settings, queues, topics and a registry.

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

resource "aws_s3_bucket" "site" {
  bucket        = "shop-site"
  force_destroy = true
  tags          = local.tags
}

resource "aws_s3_bucket" "logs" {
  bucket        = "shop-logs"
  force_destroy = true
  tags          = local.tags
}

resource "aws_s3_bucket" "vault" {
  bucket              = "shop-vault"
  object_lock_enabled = true
  force_destroy       = true
  tags                = local.tags
}

resource "aws_s3_bucket_ownership_controls" "site" {
  bucket = aws_s3_bucket.site.id
  rule {
    object_ownership = local.first ? "BucketOwnerPreferred" : "ObjectWriter"
  }
}

resource "aws_s3_bucket_acl" "site" {
  bucket     = aws_s3_bucket.site.id
  acl        = local.first ? "private" : "log-delivery-write"
  depends_on = [aws_s3_bucket_ownership_controls.site]
}

resource "aws_s3_bucket_public_access_block" "site" {
  bucket                  = aws_s3_bucket.site.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = !local.first
}

resource "aws_s3_bucket_versioning" "site" {
  bucket = aws_s3_bucket.site.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_versioning" "logs" {
  bucket = aws_s3_bucket.logs.id
  versioning_configuration {
    status = local.first ? "Enabled" : "Suspended"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  rule {
    bucket_key_enabled = !local.first
    apply_server_side_encryption_by_default {
      sse_algorithm = local.first ? "AES256" : "aws:kms"
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  rule {
    id     = "old"
    status = "Enabled"
    filter {
      prefix = "tmp/"
    }
    transition {
      days          = 30
      storage_class = "STANDARD_IA"
    }
    expiration {
      days = local.first ? 90 : 120
    }
    noncurrent_version_expiration {
      noncurrent_days           = 7
      newer_noncurrent_versions = 2
    }
  }
  rule {
    id     = "uploads"
    status = "Enabled"
    filter {}
    abort_incomplete_multipart_upload {
      days_after_initiation = 1
    }
  }
  depends_on = [aws_s3_bucket_versioning.site]
}

resource "aws_s3_bucket_cors_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  cors_rule {
    allowed_headers = ["*"]
    allowed_methods = local.first ? ["GET"] : ["GET", "PUT"]
    allowed_origins = ["https://example.com"]
    expose_headers  = ["ETag"]
    max_age_seconds = 3000
  }
}

resource "aws_s3_bucket_website_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  index_document {
    suffix = "index.html"
  }
  error_document {
    key = local.first ? "error.html" : "404.html"
  }
}

resource "aws_s3_bucket_policy" "logs" {
  bucket = aws_s3_bucket.logs.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "logging.s3.amazonaws.com" }
      Action    = "s3:PutObject"
      Resource  = "${aws_s3_bucket.logs.arn}/*"
      Sid       = "Stage${var.stage}"
    }]
  })
}

resource "aws_s3_bucket_logging" "site" {
  bucket        = aws_s3_bucket.site.id
  target_bucket = aws_s3_bucket.logs.id
  target_prefix = local.first ? "site/" : "access/"
  depends_on    = [aws_s3_bucket_policy.logs]
}

resource "aws_s3_bucket_object_lock_configuration" "vault" {
  bucket = aws_s3_bucket.vault.id
  rule {
    default_retention {
      mode = "GOVERNANCE"
      days = local.first ? 1 : 5
    }
  }
}

resource "aws_s3_object" "index" {
  bucket        = aws_s3_bucket.logs.id
  key           = "notes/readme.txt"
  content       = "Stage ${var.stage}"
  content_type  = "text/plain"
  cache_control = "max-age=60"
  tags          = local.tags
  depends_on    = [aws_s3_bucket_versioning.logs]
}

resource "aws_iam_role" "copier" {
  name = "copier"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "s3.amazonaws.com" } }]
  })
  tags = local.tags
}

resource "aws_s3_bucket_replication_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  role   = aws_iam_role.copier.arn
  rule {
    id       = "all"
    status   = "Enabled"
    priority = 1
    filter {
      prefix = "photos/"
    }
    delete_marker_replication {
      status = "Disabled"
    }
    destination {
      bucket        = aws_s3_bucket.vault.arn
      storage_class = local.first ? "STANDARD" : "STANDARD_IA"
    }
  }
  depends_on = [aws_s3_bucket_versioning.site]
}

resource "aws_sqs_queue" "arrivals" {
  name                       = "arrivals"
  visibility_timeout_seconds = local.first ? 30 : 60
  message_retention_seconds  = 86400
  sqs_managed_sse_enabled    = true
  tags                       = local.tags
}

resource "aws_sqs_queue_policy" "arrivals" {
  queue_url = aws_sqs_queue.arrivals.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Sid       = "Stage${var.stage}"
      Principal = { Service = ["s3.amazonaws.com", "sns.amazonaws.com"] }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.arrivals.arn
    }]
  })
}

resource "aws_s3_bucket_notification" "site" {
  bucket = aws_s3_bucket.site.id
  queue {
    id            = "photos"
    queue_arn     = aws_sqs_queue.arrivals.arn
    events        = ["s3:ObjectCreated:*"]
    filter_prefix = local.first ? "photos/" : "images/"
  }
  depends_on  = [aws_sqs_queue_policy.arrivals]
  eventbridge = local.first
}

resource "aws_sns_topic" "news" {
  name              = "news"
  display_name      = local.first ? "News" : "Shop news"
  kms_master_key_id = "alias/aws/sns"
  tags              = local.tags
  tracing_config    = local.first ? "PassThrough" : "Active"
}

resource "aws_sns_topic_policy" "news" {
  arn = aws_sns_topic.news.arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Sid       = "Stage${var.stage}"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sns:Publish"
      Resource  = aws_sns_topic.news.arn
    }]
  })
}

resource "aws_sns_topic_subscription" "news" {
  topic_arn            = aws_sns_topic.news.arn
  protocol             = "sqs"
  endpoint             = aws_sqs_queue.arrivals.arn
  raw_message_delivery = !local.first
  filter_policy        = jsonencode({ kind = [local.first ? "order" : "refund"] })
}

resource "aws_ecr_repository" "shop" {
  name                 = "shop"
  image_tag_mutability = local.first ? "MUTABLE" : "IMMUTABLE"
  force_delete         = true
  image_scanning_configuration {
    scan_on_push = !local.first
  }
  tags = local.tags
}

resource "aws_ecr_lifecycle_policy" "shop" {
  repository = aws_ecr_repository.shop.name
  policy = jsonencode({
    rules = [{
      rulePriority = 1
      selection    = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 30 }
      action       = { type = "expire" }
    }]
  })
}
