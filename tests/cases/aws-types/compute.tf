# A function with its triggers, logs and alarm, ECS and Auto Scaling.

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

resource "aws_iam_role" "worker" {
  name = "worker"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  tags = local.tags
}

resource "aws_iam_role_policy" "worker" {
  name = "work"
  role = aws_iam_role.worker.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Sid      = "Stage${var.stage}"
      Action   = ["sqs:*", "logs:*"]
      Resource = "*"
    }]
  })
}

resource "aws_cloudwatch_log_group" "worker" {
  name              = "/aws/lambda/worker"
  retention_in_days = local.first ? 7 : 30
  tags              = local.tags
}

resource "aws_lambda_function" "worker" {
  function_name                  = "worker"
  role                           = aws_iam_role.worker.arn
  package_type                   = "Image"
  image_uri                      = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/worker:${var.stage}"
  architectures                  = ["arm64"]
  memory_size                    = local.first ? 128 : 256
  timeout                        = 10
  reserved_concurrent_executions = 5
  environment {
    variables = { STAGE = var.stage }
  }
  tracing_config {
    mode = local.first ? "PassThrough" : "Active"
  }
  tags       = local.tags
  depends_on = [aws_iam_role_policy.worker, aws_cloudwatch_log_group.worker]
  logging_config {
    log_format = local.first ? "Text" : "JSON"
  }
}

resource "aws_sqs_queue" "jobs" {
  name = "jobs"
  tags = local.tags
}

resource "aws_lambda_event_source_mapping" "jobs" {
  event_source_arn        = aws_sqs_queue.jobs.arn
  function_name           = aws_lambda_function.worker.arn
  batch_size              = local.first ? 5 : 10
  function_response_types = ["ReportBatchItemFailures"]
  tags                    = local.tags
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name                = "nightly"
  description         = "Starts the worker"
  schedule_expression = local.first ? "rate(1 day)" : "rate(2 days)"
  tags                = local.tags
}

resource "aws_lambda_permission" "nightly" {
  statement_id  = "nightly"
  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.worker.function_name
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.nightly.arn
}

resource "aws_cloudwatch_event_target" "nightly" {
  rule       = aws_cloudwatch_event_rule.nightly.name
  target_id  = "worker"
  arn        = aws_lambda_function.worker.arn
  input      = jsonencode({ stage = var.stage })
  depends_on = [aws_lambda_permission.nightly]
}

resource "aws_cloudwatch_metric_alarm" "errors" {
  alarm_name          = "errors"
  namespace           = "AWS/Lambda"
  metric_name         = "Errors"
  dimensions          = { FunctionName = aws_lambda_function.worker.function_name }
  statistic           = "Sum"
  period              = 60
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = local.first ? 1 : 5
  treat_missing_data  = "notBreaching"
  tags                = local.tags
}

resource "aws_cloudwatch_log_group" "web" {
  name            = "/shop/web"
  tags            = local.tags
  log_group_class = "STANDARD"
}

resource "aws_lambda_permission" "logs" {
  statement_id  = "logs"
  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.worker.function_name
  principal     = "logs.amazonaws.com"
  source_arn    = "${aws_cloudwatch_log_group.web.arn}:*"
}

resource "aws_cloudwatch_log_subscription_filter" "errors" {
  name            = "errors"
  log_group_name  = aws_cloudwatch_log_group.web.name
  filter_pattern  = local.first ? "ERROR" : "FATAL"
  destination_arn = aws_lambda_function.worker.arn
  depends_on      = [aws_lambda_permission.logs]
}

resource "aws_cloudwatch_log_resource_policy" "events" {
  policy_name = "events"
  policy_document = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Sid       = "Stage${var.stage}"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "logs:PutLogEvents"
      Resource  = "*"
    }]
  })
}

resource "aws_launch_template" "node" {
  name                   = "node"
  image_id               = "ami-12c6146b"
  instance_type          = local.first ? "t3.micro" : "t3.small"
  vpc_security_group_ids = [aws_security_group.main.id]
  update_default_version = true
  tags                   = local.tags
}

resource "aws_launch_configuration" "old" {
  name            = "old"
  image_id        = "ami-12c6146b"
  instance_type   = "t3.micro"
  security_groups = [aws_security_group.main.id]
}

resource "aws_autoscaling_group" "nodes" {
  name                = "nodes"
  min_size            = 0
  max_size            = local.first ? 2 : 4
  vpc_zone_identifier = [aws_subnet.a.id, aws_subnet.b.id]
  launch_template {
    id      = aws_launch_template.node.id
    version = aws_launch_template.node.latest_version
  }
  tag {
    key                 = "AmazonECSManaged"
    value               = "true"
    propagate_at_launch = true
  }
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
  setting {
    name  = "containerInsights"
    value = local.first ? "disabled" : "enabled"
  }
  tags = local.tags
}

resource "aws_ecs_capacity_provider" "nodes" {
  name = "nodes"
  auto_scaling_group_provider {
    auto_scaling_group_arn = aws_autoscaling_group.nodes.arn
    managed_scaling {
      status          = "ENABLED"
      target_capacity = local.first ? 80 : 90
    }
  }
  tags = local.tags
}

resource "aws_ecs_cluster_capacity_providers" "shop" {
  cluster_name       = aws_ecs_cluster.shop.name
  capacity_providers = ["FARGATE", aws_ecs_capacity_provider.nodes.name]
  default_capacity_provider_strategy {
    capacity_provider = "FARGATE"
    weight            = local.first ? 1 : 2
  }
}

resource "aws_ecs_task_definition" "web" {
  family                   = "web"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  container_definitions    = jsonencode([{ name = "web", image = "nginx", essential = true, portMappings = [{ containerPort = 80 }] }])
  tags                     = local.tags
}

resource "aws_ecs_service" "web" {
  name                               = "web"
  cluster                            = aws_ecs_cluster.shop.id
  task_definition                    = aws_ecs_task_definition.web.arn
  launch_type                        = "FARGATE"
  desired_count                      = local.first ? 1 : 2
  deployment_minimum_healthy_percent = local.first ? 100 : 50
  network_configuration {
    subnets         = [aws_subnet.a.id, aws_subnet.b.id]
    security_groups = [aws_security_group.main.id]
  }
  tags                    = local.tags
  enable_ecs_managed_tags = true
}

resource "aws_appautoscaling_target" "web" {
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = "service/${aws_ecs_cluster.shop.name}/${aws_ecs_service.web.name}"
  min_capacity       = 1
  max_capacity       = local.first ? 2 : 4
  tags               = local.tags
}

resource "aws_appautoscaling_policy" "web" {
  name               = "cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.web.service_namespace
  scalable_dimension = aws_appautoscaling_target.web.scalable_dimension
  resource_id        = aws_appautoscaling_target.web.resource_id
  target_tracking_scaling_policy_configuration {
    target_value = local.first ? 60 : 70
    predefined_metric_specification {
      predefined_metric_type = "ECSServiceAverageCPUUtilization"
    }
  }
}
