"""What is shown beside ratings, to say whose data they rest on."""

SEVENTEEN_LANDS = "Data from 17Lands (17lands.com), CC BY 4.0. 17Lands does not endorse these ratings."
GENERATED = "The demo's cards, drafters and drafts are all generated. They say nothing about real Magic."
