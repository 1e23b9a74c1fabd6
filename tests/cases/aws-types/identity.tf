# IAM, keys, secrets, parameters and Cognito.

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

resource "aws_iam_role" "app" {
  name                 = "app"
  description          = local.first ? "The shop" : "The web shop"
  max_session_duration = local.first ? 3600 : 7200
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  tags = local.tags
}

resource "aws_iam_policy" "reader" {
  name        = "reader"
  description = "Reads the site"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = local.first ? ["s3:GetObject"] : ["s3:GetObject", "s3:ListBucket"]
      Resource = "*"
    }]
  })
  tags = local.tags
}

resource "aws_iam_role_policy_attachment" "reader" {
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.reader.arn
}

resource "aws_iam_role_policy" "queue" {
  name = "queue"
  role = aws_iam_role.app.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = local.first ? "sqs:SendMessage" : "sqs:*"
      Resource = "*"
    }]
  })
}

resource "aws_iam_instance_profile" "app" {
  name = "app"
  role = aws_iam_role.app.name
  tags = local.tags
}

resource "aws_iam_service_linked_role" "scaler" {
  aws_service_name = "autoscaling.amazonaws.com"
  description      = local.first ? "Scales" : "Scales the shop"
  tags             = local.tags
}

resource "aws_iam_user" "deployer" {
  name                 = "deployer"
  path                 = local.first ? "/" : "/machines/"
  tags                 = local.tags
  permissions_boundary = aws_iam_policy.reader.arn
  force_destroy        = true
}

resource "aws_iam_access_key" "deployer" {
  user   = aws_iam_user.deployer.name
  status = local.first ? "Active" : "Inactive"
}

resource "aws_iam_user_policy" "deployer" {
  name = "images"
  user = aws_iam_user.deployer.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = local.first ? "ecr:PutImage" : "ecr:*"
      Resource = "*"
    }]
  })
}

resource "aws_iam_user_policy_attachment" "reader" {
  user       = aws_iam_user.deployer.name
  policy_arn = aws_iam_policy.reader.arn
}

resource "aws_iam_openid_connect_provider" "builds" {
  url             = "https://builds.example.com"
  client_id_list  = local.first ? ["sts.amazonaws.com", "old"] : ["sts.amazonaws.com", "shop"]
  thumbprint_list = [local.first ? "1111111111111111111111111111111111111111" : "2222222222222222222222222222222222222222"]
  tags            = local.tags
}

resource "aws_kms_key" "main" {
  description             = local.first ? "Secrets" : "Secrets and parameters"
  enable_key_rotation     = true
  deletion_window_in_days = 7
  tags                    = local.tags
  rotation_period_in_days = local.first ? 180 : 365
}

resource "aws_kms_key" "spare" {
  deletion_window_in_days = 7
  tags                    = local.tags
}

resource "aws_kms_alias" "main" {
  name          = "alias/shop"
  target_key_id = local.first ? aws_kms_key.main.key_id : aws_kms_key.spare.key_id
}

resource "aws_secretsmanager_secret" "token" {
  name                    = "token"
  description             = local.first ? "A token" : "The payment token"
  kms_key_id              = aws_kms_key.main.arn
  recovery_window_in_days = 0
  tags                    = local.tags
}

resource "aws_secretsmanager_secret_version" "token" {
  secret_id      = aws_secretsmanager_secret.token.id
  secret_string  = "made-up"
  version_stages = local.first ? ["AWSCURRENT"] : ["AWSCURRENT", "checked"]
}

resource "aws_ssm_parameter" "password" {
  name        = "/shop/password"
  description = "The database's password"
  type        = "SecureString"
  key_id      = aws_kms_key.main.arn
  value       = "made-up-${var.stage}"
  tags        = local.tags
}

resource "aws_cognito_user_pool" "shop" {
  name                     = "shop"
  username_attributes      = ["email"]
  auto_verified_attributes = ["email"]
  password_policy {
    minimum_length                   = local.first ? 8 : 12
    require_numbers                  = true
    temporary_password_validity_days = 7
  }
  account_recovery_setting {
    recovery_mechanism {
      name     = "verified_email"
      priority = 1
    }
  }
  schema {
    name                = "team"
    attribute_data_type = "String"
    mutable             = true
    string_attribute_constraints {
      min_length = 1
      max_length = 64
    }
  }
  tags = local.tags
}

resource "aws_cognito_user_pool_client" "web" {
  name                                 = "web"
  user_pool_id                         = aws_cognito_user_pool.shop.id
  generate_secret                      = true
  allowed_oauth_flows_user_pool_client = true
  allowed_oauth_flows                  = ["code"]
  allowed_oauth_scopes                 = ["openid", "email"]
  callback_urls                        = [local.first ? "https://example.com/in" : "https://example.com/back"]
  supported_identity_providers         = ["COGNITO"]
  explicit_auth_flows                  = ["ALLOW_USER_SRP_AUTH", "ALLOW_REFRESH_TOKEN_AUTH"]
}

resource "aws_cognito_user_pool_domain" "shop" {
  domain                = "shop-sign-in"
  user_pool_id          = aws_cognito_user_pool.shop.id
  managed_login_version = local.first ? 1 : 2
}

resource "aws_cognito_resource_server" "api" {
  identifier   = "https://api.example.com"
  name         = "api"
  user_pool_id = aws_cognito_user_pool.shop.id
  scope {
    scope_name        = local.first ? "read" : "write"
    scope_description = "Orders"
  }
}

resource "aws_cognito_identity_provider" "google" {
  user_pool_id      = aws_cognito_user_pool.shop.id
  provider_name     = "Google"
  provider_type     = "Google"
  provider_details  = { authorize_scopes = "email", client_id = "made-up", client_secret = "made-up" }
  attribute_mapping = { username = "sub", email = local.first ? "email" : "name" }
  # AWS adds the provider's addresses to the details.
  lifecycle {
    ignore_changes = [provider_details]
  }
}
