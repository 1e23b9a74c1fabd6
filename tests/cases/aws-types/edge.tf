# DNS, a certificate, mail, CloudFront, API Gateway and a firewall.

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

resource "aws_route53_zone" "main" {
  name    = "example.com"
  comment = local.first ? "Shop" : "The shop's names"
  tags    = local.tags
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.example.com"
  type    = "A"
  ttl     = local.first ? 300 : 60
  records = [local.first ? "192.0.2.1" : "192.0.2.2"]
}

resource "aws_acm_certificate" "shop" {
  domain_name               = "example.com"
  subject_alternative_names = ["*.example.com"]
  validation_method         = "DNS"
  tags                      = local.tags
}

# A name and its wildcard are proved by the same record.
resource "aws_route53_record" "proof" {
  zone_id = aws_route53_zone.main.zone_id
  name    = local.proof.resource_record_name
  type    = "CNAME"
  ttl     = local.first ? 300 : 60
  records = [local.proof.resource_record_value]
}

resource "aws_acm_certificate_validation" "shop" {
  certificate_arn         = aws_acm_certificate.shop.arn
  validation_record_fqdns = [aws_route53_record.proof.fqdn]
}

resource "aws_ses_domain_identity" "main" {
  domain = "example.com"
}

resource "aws_ses_domain_dkim" "main" {
  domain = aws_ses_domain_identity.main.domain
}

resource "aws_route53_record" "mail" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "_amazonses.example.com"
  type    = "TXT"
  ttl     = local.first ? 300 : 60
  records = [aws_ses_domain_identity.main.verification_token]
}

resource "aws_ses_domain_identity_verification" "main" {
  domain     = aws_ses_domain_identity.main.domain
  depends_on = [aws_route53_record.mail]
}

resource "aws_cloudfront_cache_policy" "site" {
  name        = "site"
  min_ttl     = 1
  default_ttl = local.first ? 60 : 300
  max_ttl     = 3600
  parameters_in_cache_key_and_forwarded_to_origin {
    enable_accept_encoding_gzip = true
    cookies_config {
      cookie_behavior = "none"
    }
    headers_config {
      header_behavior = "none"
    }
    query_strings_config {
      query_string_behavior = "whitelist"
      query_strings {
        items = ["page"]
      }
    }
  }
}

resource "aws_cloudfront_response_headers_policy" "site" {
  name = "site"
  security_headers_config {
    frame_options {
      frame_option = local.first ? "DENY" : "SAMEORIGIN"
      override     = true
    }
  }
}

resource "aws_cloudfront_origin_access_control" "site" {
  name                              = "site"
  description                       = local.first ? "Site" : "The site's bucket"
  origin_access_control_origin_type = "s3"
  signing_behavior                  = "always"
  signing_protocol                  = "sigv4"
}

resource "aws_cloudfront_function" "rewrite" {
  name    = "rewrite"
  runtime = "cloudfront-js-2.0"
  comment = "Stage ${var.stage}"
  code    = "function handler(event) { return event.${local.first ? "request" : "request || null"} }"
}

resource "aws_s3_bucket" "site" {
  bucket = "shop-edge"
  tags   = local.tags
}

resource "aws_cloudfront_distribution" "site" {
  enabled             = true
  is_ipv6_enabled     = true
  comment             = local.first ? "Site" : "The shop's site"
  default_root_object = "index.html"
  price_class         = "PriceClass_100"
  origin {
    origin_id                = "site"
    domain_name              = aws_s3_bucket.site.bucket_regional_domain_name
    origin_access_control_id = aws_cloudfront_origin_access_control.site.id
  }
  default_cache_behavior {
    target_origin_id           = "site"
    allowed_methods            = ["GET", "HEAD"]
    cached_methods             = ["GET", "HEAD"]
    viewer_protocol_policy     = "redirect-to-https"
    compress                   = !local.first
    cache_policy_id            = aws_cloudfront_cache_policy.site.id
    response_headers_policy_id = aws_cloudfront_response_headers_policy.site.id
    function_association {
      event_type   = "viewer-request"
      function_arn = aws_cloudfront_function.rewrite.arn
    }
  }
  custom_error_response {
    error_code         = 404
    response_code      = 200
    response_page_path = "/index.html"
  }
  restrictions {
    geo_restriction {
      restriction_type = "none"
    }
  }
  viewer_certificate {
    cloudfront_default_certificate = true
  }
  tags = local.tags
}

resource "aws_api_gateway_rest_api" "shop" {
  name        = "shop"
  description = local.first ? "Orders" : "Orders and refunds"
  endpoint_configuration {
    types = ["REGIONAL"]
  }
  tags               = local.tags
  binary_media_types = local.first ? ["image/png"] : ["image/png", "image/gif"]
}

resource "aws_api_gateway_resource" "orders" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  parent_id   = aws_api_gateway_rest_api.shop.root_resource_id
  path_part   = local.first ? "orders" : "purchases"
}

resource "aws_api_gateway_method" "get" {
  rest_api_id        = aws_api_gateway_rest_api.shop.id
  resource_id        = aws_api_gateway_resource.orders.id
  http_method        = "GET"
  authorization      = local.first ? "NONE" : "AWS_IAM"
  request_parameters = { "method.request.querystring.page" = !local.first }
}

resource "aws_api_gateway_integration" "get" {
  rest_api_id             = aws_api_gateway_rest_api.shop.id
  resource_id             = aws_api_gateway_resource.orders.id
  http_method             = aws_api_gateway_method.get.http_method
  type                    = "HTTP_PROXY"
  integration_http_method = "GET"
  uri                     = local.first ? "https://example.com/a" : "https://example.com/b"
  timeout_milliseconds    = local.first ? 29000 : 10000
}

resource "aws_api_gateway_deployment" "shop" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  description = "Stage ${var.stage}"
  depends_on  = [aws_api_gateway_integration.get]
}

resource "aws_api_gateway_stage" "live" {
  rest_api_id          = aws_api_gateway_rest_api.shop.id
  deployment_id        = aws_api_gateway_deployment.shop.id
  stage_name           = "live"
  xray_tracing_enabled = !local.first
  variables            = { stage = var.stage }
  tags                 = local.tags
}

resource "aws_api_gateway_domain_name" "rest" {
  domain_name              = "rest.example.com"
  regional_certificate_arn = aws_acm_certificate_validation.shop.certificate_arn
  security_policy          = "TLS_1_2"
  endpoint_configuration {
    types = ["REGIONAL"]
  }
  tags = local.tags
}

resource "aws_api_gateway_base_path_mapping" "rest" {
  api_id      = aws_api_gateway_rest_api.shop.id
  stage_name  = aws_api_gateway_stage.live.stage_name
  domain_name = aws_api_gateway_domain_name.rest.domain_name
  base_path   = local.first ? "v1" : "v2"
}

resource "aws_apigatewayv2_api" "shop" {
  name          = "shop"
  protocol_type = "HTTP"
  description   = local.first ? "Carts" : "Carts and lists"
  cors_configuration {
    allow_origins = ["https://example.com"]
  }
  tags = local.tags
}

resource "aws_apigatewayv2_integration" "carts" {
  api_id             = aws_apigatewayv2_api.shop.id
  integration_type   = "HTTP_PROXY"
  integration_method = "ANY"
  integration_uri    = local.first ? "https://example.com/a" : "https://example.com/b"
}

resource "aws_apigatewayv2_route" "carts" {
  api_id    = aws_apigatewayv2_api.shop.id
  route_key = local.first ? "GET /carts" : "ANY /carts"
  target    = "integrations/${aws_apigatewayv2_integration.carts.id}"
}

resource "aws_apigatewayv2_stage" "live" {
  api_id      = aws_apigatewayv2_api.shop.id
  name        = "live"
  auto_deploy = true
  default_route_settings {
    throttling_burst_limit = local.first ? 10 : 20
    throttling_rate_limit  = 10
  }
  tags = local.tags
}

resource "aws_apigatewayv2_domain_name" "http" {
  domain_name = "http.example.com"
  domain_name_configuration {
    certificate_arn = aws_acm_certificate_validation.shop.certificate_arn
    endpoint_type   = "REGIONAL"
    security_policy = "TLS_1_2"
  }
  tags = local.tags
}

resource "aws_apigatewayv2_api_mapping" "http" {
  api_id          = aws_apigatewayv2_api.shop.id
  domain_name     = aws_apigatewayv2_domain_name.http.id
  stage           = aws_apigatewayv2_stage.live.id
  api_mapping_key = local.first ? "v1" : "v2"
}

resource "aws_wafv2_ip_set" "blocked" {
  name               = "blocked"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  addresses          = [local.first ? "192.0.2.0/24" : "198.51.100.0/24"]
  tags               = local.tags
}

resource "aws_wafv2_regex_pattern_set" "admin" {
  name  = "admin"
  scope = "REGIONAL"
  regular_expression {
    regex_string = local.first ? "^/admin" : "^/staff"
  }
  tags = local.tags
}

resource "aws_wafv2_web_acl" "shop" {
  name  = "shop"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  rule {
    name     = "blocked"
    priority = local.first ? 1 : 2
    action {
      block {}
    }
    statement {
      ip_set_reference_statement {
        arn = aws_wafv2_ip_set.blocked.arn
      }
    }
    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "blocked"
      sampled_requests_enabled   = true
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "shop"
    sampled_requests_enabled   = true
  }
  tags = local.tags
}

resource "aws_wafv2_web_acl_association" "live" {
  resource_arn = aws_api_gateway_stage.live.arn
  web_acl_arn  = aws_wafv2_web_acl.shop.arn
}

resource "aws_cloudwatch_log_group" "firewall" {
  name              = "aws-waf-logs-shop"
  retention_in_days = local.first ? 7 : 30
  tags              = local.tags
}

resource "aws_wafv2_web_acl_logging_configuration" "shop" {
  resource_arn            = aws_wafv2_web_acl.shop.arn
  log_destination_configs = [aws_cloudwatch_log_group.firewall.arn]
  redacted_fields {
    single_header {
      name = local.first ? "cookie" : "authorization"
    }
  }
}

locals {
  proof = tolist(aws_acm_certificate.shop.domain_validation_options)[0]
}
