# A VPC with its routes and security groups, an instance and a load balancer.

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
  enable_dns_hostnames = !local.first
  tags                 = local.tags
}

resource "aws_subnet" "a" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-west-1a"
  cidr_block        = "10.20.1.0/24"
  tags              = local.tags
}

resource "aws_subnet" "b" {
  vpc_id                  = aws_vpc.main.id
  availability_zone       = "eu-west-1b"
  cidr_block              = "10.20.2.0/24"
  map_public_ip_on_launch = !local.first
  tags                    = local.tags
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_eip" "nat" {
  domain     = "vpc"
  tags       = local.tags
  depends_on = [aws_internet_gateway.main]
}

resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.b.id
  tags          = local.tags
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = local.first ? "192.0.2.0/24" : "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
  tags = local.tags
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route" "out" {
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = local.first ? aws_internet_gateway.main.id : null
  nat_gateway_id         = local.first ? null : aws_nat_gateway.main.id
}

resource "aws_route_table_association" "a" {
  subnet_id      = aws_subnet.a.id
  route_table_id = local.first ? aws_route_table.public.id : aws_route_table.private.id
}

resource "aws_security_group" "edge" {
  name        = "edge"
  description = "The load balancer"
  vpc_id      = aws_vpc.main.id
  ingress {
    description = "Web"
    from_port   = local.first ? 80 : 443
    to_port     = local.first ? 80 : 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
  egress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
  tags = local.tags
}

resource "aws_security_group" "app" {
  name   = "app"
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_security_group_rule" "from_edge" {
  type                     = "ingress"
  security_group_id        = aws_security_group.app.id
  source_security_group_id = aws_security_group.edge.id
  from_port                = 8080
  to_port                  = 8080
  protocol                 = "tcp"
  description              = local.first ? "Web" : "From the load balancer"
}

resource "aws_vpc_security_group_ingress_rule" "ssh" {
  security_group_id = aws_security_group.app.id
  cidr_ipv4         = local.first ? "10.0.0.0/8" : "10.20.0.0/16"
  from_port         = 22
  to_port           = 22
  ip_protocol       = "tcp"
  description       = "Support"
  tags              = local.tags
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = aws_security_group.app.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
  description       = local.first ? "Out" : "Anywhere"
  tags              = local.tags
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.eu-west-1.s3"
  route_table_ids = [local.first ? aws_route_table.public.id : aws_route_table.private.id]
  tags            = local.tags
}

resource "aws_vpc_endpoint" "logs" {
  vpc_id              = aws_vpc.main.id
  service_name        = "com.amazonaws.eu-west-1.logs"
  vpc_endpoint_type   = "Interface"
  subnet_ids          = local.first ? [aws_subnet.a.id] : [aws_subnet.a.id, aws_subnet.b.id]
  security_group_ids  = [local.first ? aws_security_group.app.id : aws_security_group.edge.id]
  private_dns_enabled = false
  tags                = local.tags
}

resource "aws_instance" "app" {
  ami                    = "ami-12c6146b"
  instance_type          = local.first ? "t3.micro" : "t3.small"
  subnet_id              = aws_subnet.a.id
  vpc_security_group_ids = [aws_security_group.app.id]
  metadata_options {
    http_tokens = "required"
  }
  root_block_device {
    volume_size = 20
    volume_type = "gp3"
    encrypted   = true
  }
  tags                        = local.tags
  user_data                   = "echo ${var.stage}"
  monitoring                  = !local.first
  associate_public_ip_address = false
}

resource "aws_lb" "shop" {
  name                       = "shop"
  internal                   = true
  subnets                    = [aws_subnet.a.id, aws_subnet.b.id]
  security_groups            = [aws_security_group.edge.id]
  idle_timeout               = local.first ? 60 : 120
  drop_invalid_header_fields = true
  tags                       = local.tags
}

resource "aws_lb_target_group" "app" {
  name                 = "app"
  port                 = 8080
  protocol             = "HTTP"
  vpc_id               = aws_vpc.main.id
  deregistration_delay = local.first ? 30 : 60
  health_check {
    path    = local.first ? "/" : "/health"
    matcher = "200-299"
  }
  tags = local.tags
}

resource "aws_lb_target_group_attachment" "app" {
  target_group_arn = aws_lb_target_group.app.arn
  target_id        = aws_instance.app.id
  port             = 8080
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.shop.arn
  port              = local.first ? 80 : 8000
  protocol          = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.app.arn
  }
  tags = local.tags
}

resource "aws_lb_listener_rule" "cart" {
  listener_arn = aws_lb_listener.http.arn
  priority     = local.first ? 10 : 20
  condition {
    path_pattern {
      values = [local.first ? "/cart/*" : "/basket/*"]
    }
  }
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.app.arn
  }
  tags = local.tags
}
