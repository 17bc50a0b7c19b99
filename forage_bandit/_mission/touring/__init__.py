"""Orders the places that a search wants read into a tour, shared with the mates."""
