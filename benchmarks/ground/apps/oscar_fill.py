"""Adds the admin and the products that standard input holds. The shop's Python runs a copy."""

import json
import sys

from django.contrib.auth.models import User
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Product, ProductClass, ProductRecommendation
from oscar.apps.partner.models import Partner

shop = json.load(sys.stdin)
User.objects.create_superuser(*shop["admin"])
books = ProductClass.objects.create(name="Book")
partner = Partner.objects.create(name="Warehouse")
for one in shop["products"]:
    fields = {name: one[name] for name in ("id", "title", "description")}
    product = Product.objects.create(product_class=books, upc=f"978{one['id']:010}", **fields)
    product.categories.add(create_from_breadcrumbs(one["category"]))
    stock = {"partner_sku": product.upc, "price": 5 + one["id"], "num_in_stock": 10}
    product.stockrecords.create(partner=partner, **stock)
for one in shop["products"]:
    for other in one["related"]:
        ProductRecommendation.objects.create(primary_id=one["id"], recommendation_id=other)
